package faulty

import (
	"errors"
	"syscall"
	"testing"

	"github.com/mrstream/mrstream/internal/store/storetest"
)

func TestStoreWithoutFaults(t *testing.T) {
	storetest.Run(t, Stores(func(string, string) error { return nil }), t.TempDir())
}

func TestEachOperationCanFail(t *testing.T) {
	for _, failing := range []string{"mkdir", "create", "write", "close", "rename", "sync", "link", "stat", "list", "open", "read", "exchange", "append to", "remove"} {
		files := Stores(func(op, _ string) error {
			if op == failing {
				return syscall.EIO
			}
			return nil
		})
		t.Chdir(t.TempDir())
		err := errors.Join(files.MkdirAll("d"), files.WriteFile("a", []byte("ab")), files.Sync("a"), files.Link("a", "b"),
			errorOf(files.Stat("a")), errorOf(files.List(".")), errorOf(files.ReadFile("a")), files.Disk().Exchange("a", "d"),
			errorOf(files.Disk().Append("none/a")), files.Remove("a"))
		if !errors.Is(err, syscall.EIO) {
			t.Errorf("%s did not fail: %v", failing, err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
