package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/store/faulty"
)

// A watchedJob runs on a clock that moves only when its fault says so.
type watchedJob struct {
	Job
	fault   faulty.Fault
	seconds atomic.Int64

	mu   sync.Mutex
	said string
	// written lists the map tasks' runs that were made on disk.
	written []string
}

func (w *watchedJob) run(t *testing.T) error {
	compiled, err := w.compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	env := Options{Message: func(m Message) { w.said += m.Text + "\n" }}.env()
	env.Now = func() time.Time { return time.Unix(1+w.seconds.Load(), 0) }
	env.Store = faulty.Stores(func(op, path string) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if op == "create" && strings.Contains(path, "-map-") && strings.HasSuffix(path, ".run") {
			w.written = append(w.written, path)
		}
		if w.fault == nil {
			return nil
		}
		return w.fault(op, path)
	})
	_, err = engine.Run(t.Context(), compiled, env)
	return err
}

// fourMaps is a job in a new current folder, whose tasks run one after another.
func fourMaps(t *testing.T, steps ...Step) *watchedJob {
	t.Chdir(t.TempDir())
	w := &watchedJob{Job: Job{Output: "out", NoSync: true, Jobs: 1, Memory: 256 << 20, Steps: steps}}
	for _, name := range []string{"d", "c", "b", "a"} {
		w.Inputs = append(w.Inputs, mustWrite(t, name, []byte(name+"\n")))
	}
	return w
}

// resume finishes the job on a sound disk.
func (w *watchedJob) resume(t *testing.T, says ...string) {
	t.Helper()
	w.Resume, w.fault, w.said = true, nil, ""
	err := w.run(t)
	got, _ := outputBytes("out")
	if err != nil || string(got) != "a\nb\nc\nd\n" {
		t.Fatalf("resumed: %q, error %v", got, err)
	}
	for _, want := range says {
		if !strings.Contains(w.said, want) {
			t.Errorf("want %q in:\n%s", want, w.said)
		}
	}
}

// killAt fails all from the making of one file on, so that the disk stays as kill -9 would leave it.
// Before that, each operation that slow names takes two seconds.
func (w *watchedJob) killAt(path string, slow func(op, path string) bool) {
	dead := false
	w.fault = func(thisOp, thisPath string) error {
		dead = dead || thisOp == "create" && strings.Contains(thisPath, path)
		if dead {
			return syscall.EIO
		}
		if slow != nil && slow(thisOp, thisPath) {
			w.seconds.Add(2)
		}
		return nil
	}
}

func TestKillCostsSecondsOfWork(t *testing.T) {
	const lost = "the sorted runs were only in memory when the job ended"
	sorts := Step{Mapper: "cat", Reducers: 4, Partition: "range"}
	inParts := func(op, path string) bool { return op == "create" && strings.HasSuffix(path, ".part") }
	t.Run("quick maps are redone", func(t *testing.T) {
		w := fourMaps(t, sorts)
		w.killAt("reduce-00002", inParts)
		if w.run(t) == nil || !strings.Contains(w.said, "could not be kept") {
			t.Fatalf("said %q", w.said)
		}
		w.resume(t, "redoing 4 map tasks: "+lost, "reused 2 reduce tasks")
	})
	t.Run("slow maps are kept", func(t *testing.T) {
		w := fourMaps(t, sorts)
		w.killAt(".part", func(op, path string) bool { return op == "open" && len(filepath.Base(path)) == 1 && journalExists() })
		_ = w.run(t)
		w.resume(t, "reused 4 map tasks")
	})
	t.Run("slow reducers keep their maps", func(t *testing.T) {
		w := fourMaps(t, sorts)
		w.killAt("reduce-00003", inParts)
		_ = w.run(t)
		if err := os.Remove(w.written[0]); err != nil {
			t.Fatal(err)
		}
		w.resume(t, "reused 3 map tasks", "redoing 1 map task: a sorted run is damaged or missing", "reused 3 reduce tasks")
	})
	t.Run("an earlier step is kept", func(t *testing.T) {
		w := fourMaps(t, sorts, Step{Mapper: "cat", Reducers: 1})
		w.killAt("step2-reduce", nil)
		_ = w.run(t)
		if w.resume(t, lost); strings.Contains(w.said, "step 1: redoing") || strings.Count(w.said, "redoing") != 1 {
			t.Errorf("said %s", w.said)
		}
	})
}

// journalExists is true from the end of the first map task on.
func journalExists() bool {
	_, err := os.Stat(".out.work/journal.jsonl")
	return err == nil
}

func TestLastReducerSavesNothing(t *testing.T) {
	w := fourMaps(t, Step{Mapper: "cat", Reducers: 1})
	w.fault = func(op, path string) error {
		if op == "create" && strings.HasSuffix(path, ".part") {
			w.seconds.Add(60)
		}
		return nil
	}
	if err := w.run(t); err != nil || len(w.written) > 0 {
		t.Errorf("error %v, and %q were written", err, w.written)
	}
}

func TestFullDiskWhenHeldRunsAreSaved(t *testing.T) {
	for name, reducer := range map[string]string{"overdue": "cat", "failed": "false"} {
		t.Run(name, func(t *testing.T) {
			w := fourMaps(t, Step{Mapper: "cat", Reducer: reducer})
			w.fault = func(op, path string) error {
				if name == "overdue" && journalExists() {
					w.seconds.Store(60)
				}
				if op == "write" && strings.HasSuffix(path, ".run") {
					return syscall.ENOSPC
				}
				return nil
			}
			err := w.run(t)
			_, byTask := errors.AsType[*engine.TaskError](err)
			if err == nil || byTask != (name == "failed") || !byTask && !strings.Contains(err.Error(), "--tmp-dir") || strings.Contains(err.Error(), "replay") {
				t.Fatalf("error %v", err)
			}
			if !strings.Contains(w.said, "could not be kept") {
				t.Errorf("said %q", w.said)
			}
			w.Steps[0].Reducer = "cat"
			w.resume(t)
		})
	}
}

func TestHeldRunsGiveTheSameOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	var in bytes.Buffer
	for i, random := 0, rand.New(rand.NewPCG(1, 2)); i < 20_000; i++ {
		fmt.Fprintf(&in, "%d\t%d\t%s\n", random.IntN(3000), i, strings.Repeat("x", random.IntN(40)+100_000*(i%5000/4999)))
	}
	inputs, sorts := []string{mustWrite(t, "in", in.Bytes())}, []Step{{Reducers: 2}}
	for name, job := range map[string]Job{
		"compressed": {Steps: sorts, CompressSpills: true},
		"speculate":  {Steps: sorts, Speculate: true, Attempts: 2},
		"cache":      {Steps: sorts, Cache: "cache"},
		"ranges":     {Steps: []Step{{Reducers: 5, Partition: "range", Sort: "1nr"}}},
		"random":     {Steps: []Step{{Reducers: 2, RandomOrder: "1"}}},
		"steps":      {Steps: []Step{{Mapper: "cut -f1", Combiner: "cat", Reducer: "uniq -c"}, {Reducers: 1}}},
	} {
		job.Inputs, job.Output, job.Overwrite, job.NoSync, job.Jobs, job.SplitSize = inputs, "out", true, true, 2, 200<<10
		var outputs [][]byte
		for _, memory := range []int64{512 << 20, holdsNoRuns} {
			job.Memory = memory
			w := watchedJob{Job: job}
			if err := w.run(t); err != nil || (len(w.written) > 0) != (memory == holdsNoRuns) {
				t.Fatalf("%s, with %d bytes: error %v, and %d runs on disk", name, memory, err, len(w.written))
			}
			got, _ := outputBytes("out")
			outputs = append(outputs, got)
			if job.Cache != "" && memory == holdsNoRuns && !strings.Contains(w.said, "cache: reused") {
				t.Errorf("said %q", w.said)
			}
		}
		if len(outputs[0]) == 0 || !bytes.Equal(outputs[0], outputs[1]) {
			t.Errorf("%s: %d bytes from memory, and %d others from disk", name, len(outputs[0]), len(outputs[1]))
		}
	}
}

// That a record is long, and its reducer may need several times as much, shows only after the maps.
func TestReducersThatNeedTheMemoryGetIt(t *testing.T) {
	t.Chdir(t.TempDir())
	long := append(bytes.Repeat([]byte("1"), 12<<20), '\n')
	w := watchedJob{Job: Job{Inputs: []string{mustWrite(t, "in", long)}, Output: "out", NoSync: true, Jobs: 1, Memory: 80 << 20, Steps: []Step{{Reducers: 1}}}}
	w.fault = func(op, path string) error {
		if op == "create" && strings.HasSuffix(path, ".run") && !journalExists() {
			return errors.New("the run was not held at first")
		}
		return nil
	}
	err := w.run(t)
	if got, _ := outputBytes("out"); err != nil || len(w.written) != 1 || !bytes.Equal(got, long) {
		t.Errorf("error %v, %d runs on disk, %d bytes", err, len(w.written), len(got))
	}
}
