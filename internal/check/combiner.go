package check

import (
	"slices"

	"github.com/mrstream/mrstream/internal/task"
)

// combine runs the combiner on each of the parts of some map output.
func (c *checker) combine(step *task.Step, mapped records, bounds []int) (combined records, err error) {
	for i := range bounds[1:] {
		part, err := c.reduceWith(step, task.Combiner, mapped[bounds[i]:bounds[i+1]])
		if err != nil {
			return nil, err
		}
		combined = append(combined, part...)
	}
	return combined, nil
}

func (c *checker) showCombiner(t *trial) error {
	mapped, program := slices.Concat(t.mapped...), t.step.Combiner
	if !program.IsProcess() || len(mapped) == 0 {
		return nil
	}
	c.heard = remarks{}
	combined, err := c.combine(t.step, mapped, []int{0, len(mapped)})
	if err != nil {
		return err
	}
	c.stage("combiner output", program.Command, len(combined), c.showMapped(t.step, combined), c.heard.stderr)
	c.note("a combiner may never run, so the next stages are shown without it")
	c.checkPrinted(t.step, task.Combiner, program, mapped, combined)
	return nil
}

// checkCombiner compares the step's result without the combiner, as it was first run,
// with its result after each way in which a real run may combine.
func (c *checker) checkCombiner(t *trial) error {
	mapped := slices.Concat(t.mapped...)
	if !t.step.Combiner.IsProcess() || len(mapped) == 0 || c.unsteady[t.step] {
		return nil
	}
	bounds := unevenly(len(mapped))
	once := func() (records, error) { return c.combine(t.step, mapped, bounds) }
	twice := func() (records, error) {
		combined, err := once()
		if err != nil {
			return nil, err
		}
		return c.combine(t.step, combined, []int{0, len(combined)})
	}
	partly := func() (records, error) {
		last := max(len(bounds)-2, 1)
		combined, err := c.combine(t.step, mapped, bounds[:last+1])
		return slices.Concat(combined, mapped[bounds[last]:]), err
	}
	for _, way := range []struct {
		name string
		run  rerun
	}{{"once", once}, {"twice", twice}, {"on some", partly}} {
		if found, err := c.checkCombining(t, way.name, way.run); found || err != nil || c.unsteady[t.step] {
			return err
		}
	}
	return nil
}

func (c *checker) checkCombining(t *trial, how string, combine rerun) (found bool, err error) {
	reduced := func(mapped rerun) rerun {
		return func() (records, error) {
			in, err := mapped()
			if err != nil {
				return nil, err
			}
			r, err := c.reduce(t.step, in)
			return r.result(), err
		}
	}
	fault := finding{
		fault: true, command: t.step.Combiner.Command,
		fix: "a combiner may run any number of times, on any part of a key's records: print partial results in the mapper's " +
			"format (a sum and a count, not an average), keep every key, or leave -c out",
	}
	result, err := reduced(combine)()
	if isScriptFailure(err) {
		fault.title = "the job fails when the combiner runs " + how + ", and succeeds without it"
		c.add(fault)
	}
	d := compare(t.reduced.result(), result)
	if err != nil || d.isNone() {
		return false, err
	}
	never := func() (records, error) { return slices.Concat(t.mapped...), nil }
	if found, err = c.reproduces(t, t.step.Reducer.Out, d, reduced(never), reduced(combine)); found {
		fault.title, fault.evidence = "the combiner changes the result", d.rows(t.step.Reducer.Out, "never run", "run "+how)
		c.add(fault)
	}
	return found, err
}
