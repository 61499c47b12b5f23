package streaming

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// recutBytes returns the plain content of an output file, or of a folder's parts with | between them.
func recutBytes(t *testing.T, job Job) string {
	paths, _ := filepath.Glob("out/part-*")
	if job.OutputFile != "" {
		paths = []string{job.OutputFile}
	}
	var parts []string
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		if zipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
			if content, err = io.ReadAll(zipped); err != nil {
				t.Fatal(err)
			}
		}
		parts = append(parts, string(content))
	}
	return strings.Join(parts, "|")
}

func TestEveryFailedOperationOfARecutOutput(t *testing.T) {
	const rows, earlier = "k,v\na,\"1\n2\"\nb,3\nc,4\n", "earlier\n"
	input := mustWrite(t, filepath.Join(t.TempDir(), "in.csv"), []byte(rows))
	for name, c := range map[string]struct {
		job  Job
		want string
	}{
		"plain file":      {Job{OutputFile: "out.csv"}, rows},
		"compressed file": {Job{OutputFile: "out.csv.gz", NoSync: true}, rows},
		"sized parts":     {Job{Output: "out", PartSize: 12, NoSync: true}, "k,v\na,\"1\n2\"\n|k,v\nb,3\nc,4\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			checkLeaks := watchLeaks(t)
			job := c.job
			job.Inputs, job.SplitLines, job.KeepHeader, job.Overwrite, job.Jobs = []string{input}, 2, true, true, 1
			for n := 1; ; n++ {
				if job.OutputFile != "" {
					mustWrite(t, job.OutputFile, []byte(earlier))
				} else {
					mustWrite(t, "out/part-00000", []byte(earlier))
					mustWrite(t, "out/_SUCCESS", nil)
				}
				disk, warned := &faultyDisk{n: n}, false
				options := Options{Message: func(m Message) { warned = warned || m.Level == Warning }}
				err := runWithOpenFiles(t, job, options, faulty.Stores(disk.fault), 64)
				switch got := recutBytes(t, job); {
				case err == nil && got != c.want:
					t.Fatalf("%s: success with %q", disk.failed, got)
				case err != nil && (!errors.Is(err, syscall.EIO) || got != earlier):
					t.Fatalf("%s: the output is %q after the error %v", disk.failed, got, err)
				}
				if err != nil || warned {
					resumed := job
					resumed.Resume, resumed.NoSync = true, true
					err := runWithOpenFiles(t, resumed, Options{}, stores.Set{}, 64)
					if got := recutBytes(t, job); err != nil || got != c.want {
						t.Fatalf("%s: the resumed job wrote %q, error %v", disk.failed, got, err)
					}
				}
				os.RemoveAll(job.Output + job.OutputFile)
				if left, _ := os.ReadDir("."); len(left) > 0 {
					t.Fatalf("%s: %v is left", disk.failed, left)
				}
				checkLeaks()
				if disk.failed == "" {
					return
				}
			}
		})
	}
}
