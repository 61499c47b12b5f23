package batch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// A fake is a Cluster whose elements are goroutines. All time in these tests is synctest's.
type fake struct {
	*testing.T
	executor executor.Executor
	dir      string
	limits   Limits
	// behave plays an element, and returns its last status.
	behave func(e fakeElement) Status
	// refuseSubmit is told how many elements there would be.
	refuseSubmit func(queued int) error
	refusePoll   func() error
	nodes        map[string][]string
	nodesErr     error

	elements                 sync.WaitGroup
	lock                     sync.Mutex
	statuses                 map[string]Status
	sizes                    []int
	arrays                   []Array
	polls, cancels           int
	queued, running, busiest int
	messages, waits          []string
}

func withFake(t *testing.T, test func(f *fake)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{
			T: t, dir: filepath.Join(t.TempDir(), "cluster"), limits: Limits{ArraySize: 1001, Queued: 5000, Slots: 4},
			behave: fakeElement.succeed, refuseSubmit: func(int) error { return nil }, refusePoll: func() error { return nil },
			statuses: map[string]Status{},
		}
		f.executor = f.open()
		t.Cleanup(f.elements.Wait)
		t.Cleanup(f.executor.Close)
		test(f)
	})
}

func (f *fake) open() executor.Executor {
	keepIn := func(list *[]string) func(string) {
		return func(text string) { f.locked(func() { *list = append(*list, text) }) }
	}
	return New("Fake", f, Traits(), executor.Config{Dir: f.dir, Note: keepIn(&f.messages), Warn: keepIn(&f.messages), Status: keepIn(&f.waits)})
}

func (f *fake) locked(do func()) {
	f.lock.Lock()
	defer f.lock.Unlock()
	do()
}

func (f *fake) Limits(context.Context) (Limits, error) { return f.limits, nil }

func (f *fake) Nodes(context.Context) (map[string][]string, error) { return f.nodes, f.nodesErr }

func (f *fake) Submit(_ context.Context, array Array) (ids []string, err error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if err := f.refuseSubmit(f.queued + array.Size); err != nil {
		return nil, err
	}
	f.sizes, f.queued = append(f.sizes, array.Size), f.queued+array.Size
	f.arrays = append(f.arrays, array)
	slots := make(chan bool, array.Throttle)
	for i := range array.Size {
		e := fakeElement{fake: f, id: fmt.Sprint(len(f.sizes), "_", i), folder: folder{path: filepath.Dir(array.Dir)}, array: array, index: i}
		if err := e.folder.read(filepath.Join(array.Dir, fmt.Sprint(i, ".batch")), &e.batchFile); err != nil {
			return nil, err
		}
		ids = append(ids, e.id)
		f.elements.Go(func() {
			slots <- true
			e.show(Status{State: Running})
			f.locked(func() { f.running, f.busiest = f.running+1, max(f.busiest, f.running+1) })
			e.show(f.behave(e))
			f.locked(func() { f.running, f.queued = f.running-1, f.queued-1 })
			<-slots
		})
	}
	return ids, nil
}

func (f *fake) Poll(_ context.Context, _ string, ids []string) (statuses []Status, err error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.polls++
	for _, id := range ids {
		statuses = append(statuses, f.statuses[id])
	}
	return statuses, f.refusePoll()
}

func (f *fake) Cancel(context.Context, string) error {
	f.locked(func() { f.cancels++ })
	return nil
}

type fakeElement struct {
	batchFile
	fake   *fake
	id     string
	folder folder
	array  Array
	index  int
}

func (e fakeElement) show(s Status) { e.fake.locked(func() { e.fake.statuses[e.id] = s }) }

// commit gives each task a result that tells which it was.
func (e fakeElement) commit(tasks ...numberedTask) {
	for _, t := range tasks {
		_ = e.folder.commit(t.Number, "-x", newRecord(t.Spec, task.Result{PeakMemory: int64(t.Spec.ID.Index)}, nil))
	}
}

// succeed ends between two of the executor's ticks. On a tick, the executor could see the
// record of an element that still counts as running.
func (e fakeElement) succeed() Status {
	time.Sleep(time.Second + time.Nanosecond)
	e.commit(e.Tasks...)
	return Status{State: Gone}
}

func succeedAfter(d time.Duration) func(fakeElement) Status {
	return func(e fakeElement) Status {
		time.Sleep(d)
		return e.succeed()
	}
}

func light() task.Spec { return task.Spec{Step: &task.Step{}} }

// heavy returns a spec that is too large to share an element.
func heavy() task.Spec {
	return task.Spec{Step: &task.Step{Shuffle: &shuffle.Spec{Partitions: 1}}, Runs: []sortspill.Run{{Size: 1 << 30}}}
}

// run runs n tasks that arrive some time apart, and returns the errors by task.
func (f *fake) run(n int, apart time.Duration, like task.Spec) map[int]error {
	failed := map[int]error{}
	var calls sync.WaitGroup
	for i := range n {
		spec := like
		spec.ID.Index = i
		calls.Go(func() {
			result, err := f.executor.Run(f.Context(), spec, task.Live{})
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
	_ = filepath.Walk(f.dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
