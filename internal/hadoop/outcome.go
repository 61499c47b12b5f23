package hadoop

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// Hadoop's exit statuses.
const (
	exitFailed   = 1
	exitBadPaths = 5
)

// ExitStatus returns the status that Hadoop ends with on such an error.
func ExitStatus(err error) int {
	if _, ok := errors.AsType[pathError](err); ok || errors.Is(err, commit.ErrExists) {
		return exitBadPaths
	}
	return exitFailed
}

// Refusal returns why a job was not launched: in Hadoop's words, where drivers may look for them.
func (c Command) Refusal(err error) string {
	input, byInput := errors.AsType[*inputError](err)
	switch {
	case byInput && errors.Is(err, errMissing):
		return "Input path does not exist: " + input.uri
	case byInput && errors.Is(err, errNoMatch):
		return "Input Pattern " + input.uri + " matches 0 files"
	case errors.Is(err, commit.ErrExists):
		return "Output directory " + c.outputURI + " already exists"
	}
	return err.Error()
}

// Counters returns the listing that Hadoop's client ends with.
func (c Command) Counters(summary engine.Summary) string {
	var counters tally.Counters
	add := func(name string, value int64) {
		counters = append(counters, tally.Counter{Group: "Map-Reduce Framework", Name: name, Value: value})
	}
	for _, step := range summary.Steps {
		add("Map input records", step.Totals.MapIn)
		add("Map output records", step.Totals.MapOut)
		if c.shape.Shuffle != nil {
			add("Combine input records", step.Totals.CombineIn)
			add("Combine output records", step.Totals.CombineOut)
			add("Reduce input groups", step.Totals.Groups)
			add("Reduce input records", step.Totals.ReduceIn)
			add("Reduce output records", step.Totals.ReduceOut)
		}
	}
	counters = append(counters, summary.Counters...)

	var listing strings.Builder
	fmt.Fprintf(&listing, "Counters: %d\n", len(counters))
	for i, counter := range counters {
		if i == 0 || counter.Group != counters[i-1].Group {
			fmt.Fprintf(&listing, "\t%s\n", text.Printable(counter.Group))
		}
		fmt.Fprintf(&listing, "\t\t%s=%d\n", text.Printable(counter.Name), counter.Value)
	}
	return listing.String()
}

// ShellHint returns advice if the command that caused an error was written for a shell, or else "".
func (c Command) ShellHint(err error) string {
	var command string
	if failed, ok := errors.AsType[*engine.TaskError](err); ok {
		command, _ = failed.Script()
	} else if unstarted, ok := errors.AsType[*task.ProgramError](err); ok {
		command = unstarted.Command
	}
	if _, wantsShell := splitCommand(command); wantsShell {
		return "as in Hadoop there is no shell, so | < > ; and & are plain text; put the command in a script, or inside sh -c '...'"
	}
	return ""
}
