package check

import (
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/task"
)

// A rerun is one way to compute an output again.
type rerun func() (records, error)

// checkRepeats runs each mapper and the reducer again on the very same input.
func (c *checker) checkRepeats(t *trial) error {
	for mapper, program := range t.step.Mappers {
		if i, ok := t.largest(mapper); ok && program.IsProcess() {
			again, err := c.mapPiece(t.step, t.pieces[i])
			if err != nil {
				return err
			}
			c.checkSame(t.step, task.Mapper, program, compare(t.mapped[i], again))
		}
	}
	if !t.step.Reducer.IsProcess() {
		return nil
	}
	again, err := c.reduce(t.step, slices.Concat(t.mapped...))
	if err == nil {
		c.checkSame(t.step, task.Reducer, t.step.Reducer, compare(t.reduced.result(), again.result()))
	}
	return err
}

func (c *checker) checkSame(step *task.Step, role task.Role, program task.Program, d difference) {
	if !d.isNone() {
		c.reportUnsteady(step, "the "+string(role)+" prints different records for the same input", program.Command, d.rows(program.Out, "one run", "another"))
	}
}

func (c *checker) reportUnsteady(step *task.Step, title, command string, evidence []row) {
	if c.unsteady[step] {
		return
	}
	c.unsteady[step] = true
	c.add(finding{
		title: title, command: command, evidence: evidence,
		fix: "derive random numbers and times from the records; until then results vary, and splits and combining cannot be checked",
	})
}

// reproduces reports whether a difference shows again, just as it was, so that chance
// is not its cause. It waits for the clock's next second, by which awk seeds and dates are told.
func (c *checker) reproduces(t *trial, wire record.Wire, d difference, before, after rerun) (bool, error) {
	const clockTick = 20 * time.Millisecond
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + clockTick)))
	for range 2 {
		first, err := before()
		if err != nil {
			return false, err
		}
		second, err := after()
		if err != nil {
			return false, err
		}
		again := compare(first, second)
		if changed := compare(slices.Concat(d.lost, d.gained), slices.Concat(again.lost, again.gained)); !changed.isNone() {
			c.reportUnsteady(t.step, "the job prints different records for the same input", "", changed.rows(wire, "one run", "another"))
			return false, nil
		}
	}
	return true, nil
}
