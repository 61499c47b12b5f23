package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/system/bug"
)

func TestMoreRunsThanTheBudgetCanList(t *testing.T) {
	t.Chdir(t.TempDir())
	const lines, keys = 24_000, 7
	var in, want bytes.Buffer
	for i := range lines {
		fmt.Fprintf(&in, "%d\t%d\n", i%keys, i)
	}
	for key := range keys {
		for i := key; i < lines; i += keys {
			fmt.Fprintf(&want, "%d\t%d\n", key, i)
		}
	}
	var merged atomic.Bool
	watch := faulty.Stores(func(op, path string) error {
		if op == "create" && strings.Contains(path, "-merge-") {
			merged.Store(true)
		}
		return nil
	})
	job := Job{SplitLines: 1, Memory: 10 << 20, Output: "out", NoSync: true, Steps: []Step{{Reducers: 3, Partition: "range"}}}
	job.Inputs = []string{mustWrite(t, "in", in.Bytes())}
	err := runWithOpenFiles(t, job, Options{}, watch, 1024)
	if got, _ := outputBytes("out"); err != nil || !merged.Load() || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("error %v, merged first: %t, %d bytes, want %d", err, merged.Load(), len(got), want.Len())
	}
}

func TestPanicFailsTheJobLikeAnyError(t *testing.T) {
	for _, at := range []string{"stat in", "read in", "create .run", "read .run", "write .part", "link .part"} {
		t.Run(at, func(t *testing.T) {
			t.Chdir(t.TempDir())
			job := Job{Inputs: []string{mustWrite(t, "in", []byte("b\na\n"))}, Output: "out", Memory: holdsNoRuns, Steps: []Step{{Mapper: "cat", Reducer: "cat"}}}
			panicky := faulty.Stores(func(op, path string) error {
				if want, suffix, _ := strings.Cut(at, " "); op == want && strings.HasSuffix(path, suffix) {
					panic("oops")
				}
				return nil
			})
			err := runWithOpenFiles(t, job, Options{}, panicky, 64)
			if _, ours := errors.AsType[*bug.Error](err); !ours || !strings.Contains(err.Error(), "internal error: oops. This is a bug in mrstream") {
				t.Fatalf("error %v", err)
			}
			if _, err := os.Stat("out"); err == nil {
				t.Error("there is an output")
			}
			reused := ""
			job.Resume = true
			_, err = Run(t.Context(), job, Options{Message: func(m Message) { reused += m.Text }})
			if got, _ := outputBytes("out"); err != nil || string(got) != "a\nb\n" || strings.HasSuffix(at, ".part") && !strings.Contains(reused, "reused 1 map") {
				t.Errorf("resumed: %q, error %v, notes %q", got, err, reused)
			}
		})
	}
}
