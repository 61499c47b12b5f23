package task

import (
	"io"

	"github.com/mrstream/mrstream/pipes"
)

// A Debugger is given what a Narrow task has found, while the task's files are still there: the
// program's command, and a feed that writes the input to blame.
type Debugger func(found *Finding, command pipes.Command, feed func(io.Writer) error) error

// debug hands a finding to the debugger, if there is one.
func (a *attempt) debug(feed func(io.Writer) error) error {
	if a.live.Debug == nil {
		return nil
	}
	command, err := a.command(a.Role)
	if err != nil {
		return err
	}
	command.Dir, err = a.enterFolder()
	if err != nil {
		return err
	}
	defer a.leaveFolder()
	return a.live.Debug(a.result.Finding, command, feed)
}

// blamed returns the feed of a finding's units, or of all units if none is to blame.
func (s *capturedInput) blamed(found Finding) func(io.Writer) error {
	if found.To == 0 {
		found.To = s.Units
	}
	return func(stdin io.Writer) error { return s.Input(stdin, found.From, found.To) }
}
