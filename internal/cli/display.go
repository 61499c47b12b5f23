package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/hadoop/joblog"
	"github.com/mrstream/mrstream/internal/text"
)

// A display writes a job's messages and progress to stderr. On a terminal the progress
// is a bar below the messages; elsewhere it is an occasional line.
//
// The bar is one line, with the cursor left at its start. The cursor never moves up,
// so whatever else writes to the screen, or resizes it, nothing above the bar is erased.
type display struct {
	quiet, terminal bool
	started         time.Time
	// log, if set, takes the messages and the progress in the place of the screen.
	log *joblog.Log

	mu       sync.Mutex
	phase    engine.Progress
	drawn    bool
	hidden   bool // something else has the screen
	nextLine time.Duration
	// While a line of results is unfinished, messages are held.
	midLine  bool
	held     string
	warnings []string
}

const (
	// barDelay spares a short job the flicker.
	barDelay     = 250 * time.Millisecond
	firstLine    = 5 * time.Second
	lineEvery    = time.Minute
	keptWarnings = 100
)

func newDisplay(quiet bool) *display {
	return &display{quiet: quiet, terminal: onTerminal(), started: time.Now(), nextLine: firstLine}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// env connects a job to the process's standard streams and to the display.
func (d *display) env() engine.Env {
	env := engine.Env{Stdin: os.Stdin, Stdout: os.Stdout, Message: d.message, Progress: func(engine.Progress) {}}
	if d.log != nil {
		env.Progress, env.JobID = d.log.Progress, d.log.ID
	} else if !d.quiet {
		env.Progress = d.progress
	}
	if info, err := os.Stdout.Stat(); err == nil && d.terminal {
		if term.IsTerminal(syscall.Stdout) {
			env.Stdout = writerFunc(d.writeToScreen)
		} else if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
			env.Stdout = writerFunc(d.writeToPipe)
		}
	}
	return env
}

// prompt leaves the screen to the user, who is about to type the input.
func (d *display) prompt() {
	d.hidden = true
	d.message(engine.Message{Text: "reading lines from the terminal; end them with Ctrl-D"})
}

// writeToScreen takes results that go to the same screen. From then on they are the progress.
func (d *display) writeToScreen(results []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hidden = true
	d.show("")
	end := bytes.LastIndexByte(results, '\n') + 1
	if n, err := os.Stdout.Write(results[:end]); err != nil {
		return n, err
	}
	if end > 0 {
		d.midLine = false
		d.show("")
	}
	d.midLine = d.midLine || end < len(results)
	n, err := os.Stdout.Write(results[end:])
	return end + n, err
}

// writeToPipe gives up the screen too, since head or less may be about to use it.
func (d *display) writeToPipe(results []byte) (int, error) {
	d.close()
	return os.Stdout.Write(results)
}

func (d *display) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.midLine {
		d.midLine, d.held = false, "\n"+d.held
	}
	d.hidden = true
	d.show("")
}

func (d *display) message(m engine.Message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	prefix := "mrstream: "
	switch m.Level {
	case engine.Stderr:
		prefix = paint(faint, "["+m.Task+"]") + " "
	case engine.Warning:
		prefix += paint(yellow, "warning:") + " "
		if len(d.warnings) < keptWarnings {
			d.warnings = append(d.warnings, m.Text)
		}
	case engine.Note:
		if d.quiet {
			return
		}
	}
	if d.log != nil {
		d.log.Message(m)
	} else {
		d.show(prefix + text.Printable(m.Text) + "\n")
	}
}

// notice shows a note that even a quiet job must give, once the display is closed.
func (d *display) notice(note string) {
	d.quiet = false
	d.message(engine.Message{Level: engine.Note, Text: note})
}

func (d *display) progress(p engine.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.phase = p
	if d.terminal {
		d.show("")
	} else if elapsed := time.Since(d.started); elapsed >= d.nextLine {
		d.nextLine = elapsed + min(elapsed, lineEvery)
		d.show("mrstream: " + phaseName(p) + ": " + strings.Join(figures(p), ", ") + "\n")
	}
}

// show prints lines above the bar, in one write.
func (d *display) show(lines string) {
	d.held += lines
	if d.midLine {
		return
	}
	lines, d.held = d.held, ""
	mayDraw := d.terminal && (d.drawn || !d.hidden) && inForeground()
	if d.drawn && mayDraw {
		lines = "\r\x1b[J" + lines
	}
	d.drawn = mayDraw && !d.hidden && d.phase.Step > 0 && time.Since(d.started) > barDelay
	if d.drawn {
		width, _, err := term.GetSize(syscall.Stderr)
		if err != nil || width == 0 {
			width = 80
		}
		// With wrapping off, the bar cannot take two rows, whatever its characters' widths.
		lines += "\x1b[?7l" + bar(d.phase, width) + "\x1b[?7h\r"
	}
	if lines != "" {
		fmt.Fprint(os.Stderr, lines)
	}
}

// inForeground is false after & or bg, when the line belongs to the shell's prompt.
func inForeground() bool {
	group, err := unix.IoctlGetInt(syscall.Stderr, unix.TIOCGPGRP)
	return err != nil || group == syscall.Getpgrp()
}
