package engine

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/task"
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

// A console is the job's one way to its user.
type console struct {
	env   Env
	steps int
	// logs is the folder of scripts' stderr, as the user would write it.
	logs  string
	bytes atomic.Int64

	mu       sync.Mutex
	progress Progress
	began    time.Time
	// watchers are those of the running attempts, if their silence would mean anything.
	watchers map[*watcher]bool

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

func (c *console) stderr(label string, line []byte) {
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
			c.logs)})
	}
}
