package task

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/sortspill"
)

func TestRunReadOnceCanStillBeReadAgain(t *testing.T) {
	content, path := bytes.Repeat([]byte("0123456789"), dropEvery/3), filepath.Join(t.TempDir(), "run")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := openRunOnce(t.Context(), stores.Set{})(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for range 2 {
		got, err := io.ReadAll(io.NewSectionReader(file, 0, int64(len(content))))
		if err != nil || !bytes.Equal(got, content) || file.(*runReadOnce).dropped < dropEvery {
			t.Fatalf("read %d of %d bytes and dropped %d; error %v", len(got), len(content), file.(*runReadOnce).dropped, err)
		}
	}
}

func TestOnlyLargeRunsOfShortRecordsCrowdTheCache(t *testing.T) {
	large, small := sortspill.Run{Size: machineMemory(), Longest: 100}, sortspill.Run{Size: 1 << 20, Longest: 100}
	long := sortspill.Run{Size: 1 << 20, Longest: 1 << 20}
	if !crowdTheCache([]sortspill.Run{small, large}) || crowdTheCache([]sortspill.Run{small}) || crowdTheCache([]sortspill.Run{large, long}) {
		t.Error("wrong choice")
	}
}
