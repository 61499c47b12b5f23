package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

// A display writes a job's messages and progress to stderr. On a terminal the progress
// is a bar for each phase, kept below the messages; elsewhere it is an occasional line.
type display struct {
	quiet, terminal bool
	started         time.Time

	mu       sync.Mutex
	phases   []streaming.Progress // of the step under way
	drawn    int                  // lines of bars on the screen
	hidden   bool                 // something else has the screen
	nextLine time.Duration
}

const (
	// barDelay spares a short job the flicker.
	barDelay  = 250 * time.Millisecond
	firstLine = 5 * time.Second
	lineEvery = time.Minute
)

func newDisplay(quiet bool) *display {
	return &display{
		quiet: quiet, terminal: term.IsTerminal(syscall.Stderr) && os.Getenv("TERM") != "dumb",
		started: time.Now(), nextLine: firstLine,
	}
}

func (d *display) options() streaming.Options {
	options := streaming.Options{Message: d.message}
	if !d.quiet {
		options.Progress = d.progress
	}
	if d.terminal && term.IsTerminal(syscall.Stdout) {
		options.Stdout = d
	}
	return options
}

func (d *display) readsTerminal() {
	d.hidden = true
	d.message(streaming.Message{Text: "reading lines from the terminal; end them with Ctrl-D"})
}

// Write takes results that go to the same screen. From then on they are the progress.
func (d *display) Write(results []byte) (int, error) {
	d.close()
	return os.Stdout.Write(results)
}

func (d *display) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hidden = true
	d.show("")
}

func (d *display) message(m streaming.Message) {
	prefix := "mrstream: "
	switch m.Level {
	case streaming.Stderr:
		prefix = "[" + m.Task + "] "
	case streaming.Warning:
		prefix += "warning: "
	case streaming.Note:
		if d.quiet {
			return
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.show(prefix + text.Printable(m.Text) + "\n")
}

func (d *display) progress(p streaming.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !p.Reducing {
		d.phases = nil
	}
	d.phases = append(d.phases[:min(len(d.phases), 1)], p)
	if d.terminal {
		d.show("")
	} else if elapsed := time.Since(d.started); elapsed >= d.nextLine {
		d.nextLine = elapsed + min(elapsed, lineEvery)
		d.show("mrstream: " + phaseName(p) + ": " + strings.Join(figures(p), ", ") + "\n")
	}
}

// show prints lines above the bars, in one write.
func (d *display) show(lines string) {
	if d.drawn > 0 {
		lines = fmt.Sprintf("\r\x1b[%dA\x1b[J", d.drawn) + lines
		d.drawn = 0
	}
	if d.terminal && !d.hidden && time.Since(d.started) > barDelay {
		width, _, err := term.GetSize(syscall.Stderr)
		if err != nil || width == 0 {
			width = 80
		}
		for _, p := range d.phases {
			// With wrapping off, no line can take two rows, whatever its characters' widths.
			lines += "\x1b[?7l" + bar(p, width) + "\x1b[?7h\n"
			d.drawn++
		}
	}
	if lines != "" {
		fmt.Fprint(os.Stderr, lines)
	}
}

func phaseName(p streaming.Progress) string {
	name := "map"
	if p.Reducing {
		name = "reduce"
	}
	if p.Steps > 1 {
		name = fmt.Sprintf("step %d/%d %s", p.Step, p.Steps, name)
	}
	return name
}

func fraction(p streaming.Progress) float64 {
	return min(float64(p.Bytes)/float64(max(p.BytesTotal, 1)), 1)
}

// figures returns what there is to say of a phase, the most telling first.
func figures(p streaming.Progress) []string {
	rate := text.Size(int64(float64(p.Bytes)/max(p.Elapsed.Seconds(), 0.001))) + "/s"
	list := []string{text.Size(p.Bytes), rate}
	if done := fraction(p); p.BytesTotal > 0 {
		list = []string{fmt.Sprintf("%d%%", int(100*done)), rate}
		if done > 0 && done < 1 {
			left := time.Duration(float64(p.Elapsed) * (1 - done) / done)
			list = []string{list[0], (left + time.Second).Truncate(time.Second).String() + " left", rate}
		}
	}
	if p.TasksTotal > 0 {
		list = append(list, fmt.Sprintf("%d/%d tasks", p.Tasks, p.TasksTotal))
	} else {
		list = append(list, text.Count(p.Tasks, "task"))
	}
	if p.Status != "" {
		list = append(list, text.Printable(strings.ReplaceAll(p.Status[:min(len(p.Status), 200)], "\t", " ")))
	}
	return list
}

// bar fits a phase in width columns, and drops what has no room.
func bar(p streaming.Progress, width int) string {
	line := phaseName(p)
	if !p.Reducing {
		line += "   "
	}
	if cells := min(30, width-len(line)-46); p.BytesTotal > 0 {
		cells = max(cells, min(10, width/5))
		full := int(fraction(p) * float64(cells))
		line += " [" + strings.Repeat("=", full) + strings.Repeat(" ", cells-full) + "]"
	}
	for _, figure := range figures(p) {
		if room := width - 1 - len(line) - 2; len(figure) > room {
			if room > 20 {
				line += "  " + strings.ToValidUTF8(figure[:room], "")
			}
			break
		}
		line += "  " + figure
	}
	return line
}
