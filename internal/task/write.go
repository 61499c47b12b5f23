package task

import (
	"fmt"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
)

// LastProgram returns the one that prints the step's output.
func (s *Step) LastProgram() Program {
	if s.Shuffle == nil {
		return s.Mappers[0]
	}
	return s.Reducer
}

// SplitOffWriting makes the step write drafts, and returns the step of the write tasks that make its output of them.
func (s *Step) SplitOffWriting() *Step {
	wire := s.LastProgram().Out
	writing := &Step{Number: s.Number, Limits: s.Limits, Mappers: []Program{{Out: wire}}, Output: s.Output}
	s.Output = s.Output.Draft(wire)
	return writing
}

func (a *attempt) runWrite() error {
	progress := a.live.Progress
	if progress == nil {
		progress = func(int64) {}
	}
	allowance := a.newAllowance()
	defer allowance.Free()
	cutter := output.NewCutter(a.Step.Output, output.Task{
		Wire: a.Step.LastProgram().Out, Limits: record.Limits{Max: a.Step.Limits.Max}, Room: a.room, Create: a.createPart,
		Allowance: allowance, Overflow: a.overflow(),
	}, a.OutputHeader, a.Store, progress)
	defer cutter.Close()
	for _, cut := range a.Cuts {
		if err := cutter.Write(cut); err != nil {
			return err
		}
	}
	return nil
}

func (s Spec) describeCuts() string {
	var size int64
	for _, cut := range s.Cuts {
		size += cut.Size()
	}
	return fmt.Sprintf("%d bytes of the results", size)
}

func (a *attempt) newRecordStarts() func(line []byte) bool {
	grouping := a.Step.Output.Grouping
	return format.RecordStarts(format.Multiline{Start: grouping.Start, Lines: grouping.Lines}, format.Layout(grouping.Layout))
}
