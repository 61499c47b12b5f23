package streaming

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/stores"
)

func TestEveryFailedOperationOfARandomOrder(t *testing.T) {
	const want = "6\n3\n8\n2\n5\n0\n4\n7\n1\n9\n"
	input := mustWrite(t, filepath.Join(t.TempDir(), "in"), []byte("0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n"))
	t.Chdir(t.TempDir())
	checkLeaks := watchLeaks(t)
	job := Job{Inputs: []string{input}, SplitLines: 4, Steps: []Step{{RandomOrder: "42"}}, Output: "out", Suffix: ".txt", NoSync: true, Jobs: 1}
	written := func() string {
		content, _ := os.ReadFile("out/part-00000.txt")
		return string(content)
	}
	for n := 1; ; n++ {
		disk, warned := &faultyDisk{n: n}, false
		options := Options{Message: func(m Message) { warned = warned || m.Level == Warning }}
		err := runWithOpenFiles(t, job, options, faulty.Stores(disk.fault), 64)
		if err != nil && (!errors.Is(err, syscall.EIO) || written() != "") {
			t.Fatalf("%s: the output is %q after the error %v", disk.failed, written(), err)
		}
		if err != nil || warned {
			resumed := job
			resumed.Resume, resumed.Overwrite = true, true
			err = runWithOpenFiles(t, resumed, Options{}, stores.Set{}, 64)
		}
		if err != nil || written() != want {
			t.Fatalf("%s: got %q, error %v", disk.failed, written(), err)
		}
		os.RemoveAll("out")
		if left, _ := os.ReadDir("."); len(left) > 0 {
			t.Fatalf("%s: %v is left", disk.failed, left)
		}
		checkLeaks()
		if disk.failed == "" {
			return
		}
	}
}
