package schedule

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/workdir"
)

// A Level says what a message is.
type Level int

// The levels.
const (
	Note Level = iota
	Warning
	Stderr
)

// A Message is one line for the user. Task is set for a script's stderr.
type Message struct {
	Level Level
	Task  string
	Text  string
}

// Progress is the state of the phase under way. A total of 0 is not known.
type Progress struct {
	Step, Steps       int
	Reducing          bool
	Bytes, BytesTotal int64
	Tasks, TasksTotal int
	Elapsed           time.Duration
	Status            string
}

// A console is the job's one way to its user.
type console struct {
	env   Env
	steps int
	bytes atomic.Int64

	mu       sync.Mutex
	progress Progress
	began    time.Time

	allowance float64 // bytes of scripts' stderr that may still be shown
	refilled  time.Time
	flooded   bool
}

// Scripts' stderr is shown up to a burst, and then at a rate that a screen can bear.
const (
	stderrBurst     = 256 << 10
	stderrPerSecond = 256
	stderrLineCost  = 128
	stderrLineWidth = 2000
	progressEvery   = 100 * time.Millisecond
)

func newConsole(env Env, steps int) *console {
	return &console{env: env, steps: steps, allowance: stderrBurst, refilled: time.Now()}
}

func (c *console) say(level Level, format string, args []any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.env.Message(Message{Level: level, Text: fmt.Sprintf(format, args...)})
}

func (c *console) notef(format string, args ...any) { c.say(Note, format, args) }
func (c *console) warnf(format string, args ...any) { c.say(Warning, format, args) }

func (c *console) stepPrefix(step int) string {
	if c.steps == 1 {
		return ""
	}
	return fmt.Sprintf("step %d: ", step)
}

// label numbers tasks from 1, as people do.
func (c *console) label(spec task.Spec) string {
	label := fmt.Sprintf("%s %d", spec.ID.Phase(), spec.Number+1)
	if c.steps > 1 {
		label = fmt.Sprintf("step %d %s", spec.ID.Step, label)
	}
	return label
}

func (c *console) stderr(label string, line []byte, work *workdir.Folder) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.allowance = min(c.allowance+now.Sub(c.refilled).Seconds()*stderrPerSecond, stderrBurst)
	c.refilled = now
	cost := float64(min(len(line), stderrLineWidth) + stderrLineCost)
	switch {
	case c.allowance >= cost:
		c.allowance -= cost
		text := string(line[:min(len(line), stderrLineWidth)])
		if len(line) > stderrLineWidth {
			text += "..."
		}
		c.env.Message(Message{Stderr, label, text})
	case !c.flooded:
		c.flooded = true
		c.env.Message(Message{Level: Warning, Text: fmt.Sprintf(
			"scripts write too much to stderr, so only a sample is shown from here on; all of it is in %s until the job succeeds",
			filepath.Join(work.Name, filepath.Base(work.Logs)))})
	}
}

func (c *console) beginPhase(step int, reducing bool, bytes int64, tasks int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report()
	c.progress = Progress{Step: step, Steps: c.steps, Reducing: reducing, BytesTotal: bytes, TasksTotal: tasks}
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
