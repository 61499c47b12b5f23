package slurm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/executor/remote"
	"github.com/mrstream/mrstream/internal/task"
)

// A fake stands in for Slurm's commands, for what a test cluster cannot do on demand or
// takes minutes over. It is for use under synctest.
type fake struct {
	*testing.T
	*Executor
	settings string
	// memory and drainReason are what sinfo says of the nodes.
	memory, drainReason string
	// behave plays an element, and returns its last line in squeue from the state on, or "" for none.
	behave func(e fakeElement) string
	// refuse may fail a command.
	refuse func(program string, queued int) error

	elements sync.WaitGroup
	lock     sync.Mutex
	calls    map[string][][]string
	rows     map[string]string
	queued   int
	running  int
	busiest  int
	messages []string
}

type fakeElement struct {
	folder remote.Folder
	tasks  []remote.Task
	log    string
}

func (e fakeElement) commit(tasks ...remote.Task) {
	for _, t := range tasks {
		_ = e.folder.Commit(t.Number, "-x", remote.NewRecord(t.Spec, task.Result{PeakMemory: int64(t.Spec.ID.Index)}, nil))
	}
}

// succeed ends between two of the executor's ticks, or that could see the record of an
// element which still counts as running.
func (e fakeElement) succeed() string {
	time.Sleep(time.Second + time.Nanosecond)
	e.commit(e.tasks...)
	return "COMPLETED|0|n1|None"
}

func newFake(t *testing.T, options Options) *fake {
	f := &fake{T: t, behave: fakeElement.succeed, calls: map[string][][]string{}, rows: map[string]string{}}
	tell := func(message string) { f.locked(func() { f.messages = append(f.messages, message) }) }
	f.Executor = New(Config{Options: options, Dir: filepath.Join(t.TempDir(), "cluster"), Note: tell, Warn: tell, Status: func(string) {}})
	f.slurm = f.call
	f.findProgram = func() (remote.Program, error) { return remote.Program{Path: "mrstream", Build: "build"}, nil }
	t.Cleanup(f.elements.Wait)
	t.Cleanup(f.Close)
	return f
}

func (f *fake) locked(do func()) {
	f.lock.Lock()
	defer f.lock.Unlock()
	do()
}

func (f *fake) call(_ context.Context, _ []string, program string, args ...string) (string, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.calls[program] = append(f.calls[program], args)
	var last, throttle int
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--array=") }); i >= 0 {
		_, _ = fmt.Sscanf(args[i], "--array=0-%d%%%d", &last, &throttle)
	}
	if f.refuse != nil {
		if err := f.refuse(program, f.queued+last+1); err != nil {
			return "", err
		}
	}
	var out strings.Builder
	switch program {
	case "scontrol":
		return f.settings, nil
	case "sinfo":
		switch {
		case slices.Contains(args, "--format=%m"):
			return f.memory, nil
		case slices.Contains(args, "--format=%E"):
			return f.drainReason, nil
		}
		return "1/3/9/13\n", nil
	case "squeue":
		for id, row := range f.rows {
			if row != "" {
				fmt.Fprintf(&out, "%s|%s\n", id, row)
			}
		}
	case "sbatch":
		id := strconv.Itoa(len(f.calls[program]))
		if throttle == 0 {
			throttle = last + 1
		}
		slots := make(chan bool, throttle)
		for i := range last + 1 {
			f.start(fmt.Sprint(id, "|", i), filepath.Join(args[len(args)-1], fmt.Sprint(i, ".batch")), slots)
		}
		return id + ";cluster\n", nil
	}
	return out.String(), nil
}

func (f *fake) start(id, batch string, slots chan bool) {
	f.rows[id] = "PENDING|0||JobArrayTaskLimit"
	f.queued++
	folder := remote.Folder{Path: filepath.Dir(filepath.Dir(batch))}
	tasks, _, err := folder.ReadBatch(batch)
	if err != nil {
		f.Error(err)
	}
	f.elements.Go(func() {
		slots <- true
		f.locked(func() {
			f.running++
			f.rows[id], f.busiest = "RUNNING|0|n1|None", max(f.busiest, f.running)
		})
		row := f.behave(fakeElement{folder, tasks, strings.TrimSuffix(batch, "batch") + "log"})
		f.locked(func() { f.rows[id], f.running, f.queued = row, f.running-1, f.queued-1 })
		<-slots
	})
}

// run runs n tasks that arrive some time apart, and returns the errors by task.
func (f *fake) run(n int, apart time.Duration, like task.Spec) map[int]error {
	if like.Step == nil {
		like.Step = &task.Step{}
	}
	failed := map[int]error{}
	var calls sync.WaitGroup
	for i := range n {
		spec := like
		spec.ID.Index = i
		calls.Go(func() {
			result, err := f.Executor.Run(f.Context(), spec, task.Live{})
			if err != nil {
				f.locked(func() { failed[i] = err })
			} else if result.PeakMemory != int64(i) {
				f.Errorf("task %d got the result of task %d", i, result.PeakMemory)
			}
		})
		time.Sleep(apart)
	}
	calls.Wait()
	return failed
}

func (f *fake) mustRun(n int, apart time.Duration, like task.Spec) {
	f.Helper()
	for i, err := range f.run(n, apart, like) {
		f.Fatalf("task %d: %v", i, err)
	}
}

func (f *fake) diskUse() (bytes int64) {
	_ = filepath.Walk(f.config.Dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
