package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/task"
)

// Progress is the state of the phase under way. A total of 0 is not known.
type Progress struct {
	Step, Steps int
	// Merging comes with Reducing, while runs are merged for the reducers.
	Reducing, Merging, Writing bool
	// Verifying is set while a cluster looks for damaged files, before the first step.
	Verifying         bool
	Bytes, BytesTotal int64
	Tasks, TasksTotal int
	Elapsed           time.Duration
	Status            string
	// Silent names the running task that has been idle for the longest, if that is long.
	Silent    string
	SilentFor time.Duration
}

const (
	progressEvery = 100 * time.Millisecond
	longSilence   = 4 * time.Second
)

// A watcher shows one attempt.
type watcher struct {
	console *console
	label   string
	bytes   atomic.Int64
	// active is set by any sign of life, and cleared when the console notes the time in heard.
	active atomic.Bool
	heard  time.Time
}

func (c *console) watch(spec task.Spec) *watcher {
	w := &watcher{console: c, label: c.label(spec), heard: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watchers != nil {
		c.watchers[w] = true
	}
	return w
}

func (w *watcher) live() task.Live {
	return task.Live{
		Stderr: func(line []byte) { w.console.stderr(w.label, line) },
		Status: func(status string) {
			w.active.Store(true)
			w.console.setStatus(status)
		},
		Progress: func(bytes int64) {
			w.active.Store(true)
			w.bytes.Add(bytes)
			w.console.advance(bytes)
		},
		Active: func() { w.active.Store(true) },
	}
}

// end takes back the progress of an attempt that doesn't count.
func (w *watcher) end(counts bool) {
	if !counts {
		w.console.advance(-w.bytes.Load())
	}
	w.console.mu.Lock()
	defer w.console.mu.Unlock()
	delete(w.console.watchers, w)
}

func (c *console) longestSilence() (label string, longest time.Duration) {
	now := time.Now()
	for w := range c.watchers {
		if w.active.Swap(false) {
			w.heard = now
		}
		if silence := now.Sub(w.heard); silence >= longSilence && silence > longest {
			label, longest = w.label, silence
		}
	}
	return label, longest
}

func (c *console) beginPhase(phase ledger.Phase, bytes int64, tasks int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report()
	c.progress = Progress{Step: phase.Step, Steps: c.steps, Reducing: phase.Reduce, Merging: phase.Merge, Writing: phase.Write, BytesTotal: bytes, TasksTotal: tasks}
	c.began = time.Now()
	c.bytes.Store(0)
}

func (c *console) advance(bytes int64) { c.bytes.Add(bytes) }

func (c *console) taskDone() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress.Tasks++
}

func (c *console) setStatus(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress.Status = status
}

func (c *console) report() {
	if progress := c.progress; progress.Step > 0 {
		progress.Bytes, progress.Elapsed = c.bytes.Load(), time.Since(c.began)
		if progress.BytesTotal > 0 {
			progress.Bytes = min(progress.Bytes, progress.BytesTotal) // Two attempts at a task both count while they run.
		}
		progress.Silent, progress.SilentFor = c.longestSilence()
		if progress.TasksTotal > 0 && progress.Tasks == progress.TasksTotal {
			progress.Bytes = progress.BytesTotal // A script may have stopped reading early.
		}
		c.env.Progress(progress)
	}
}

// reportProgress reports until the function that it returns is called.
func (c *console) reportProgress() (stop func()) {
	stopping := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		ticker := time.NewTicker(progressEvery)
		defer ticker.Stop()
		for running := true; running; {
			select {
			case <-ticker.C:
			case <-stopping:
				running = false
			}
			c.mu.Lock()
			c.report()
			c.mu.Unlock()
		}
	})
	return func() {
		close(stopping)
		reporter.Wait()
	}
}
