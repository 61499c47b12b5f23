package engine

import (
	"errors"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

const (
	// A scatter task takes the runs of neighbouring map tasks: enough to be worth a task, and to
	// make at most about usualScatters.
	leastScatterBytes = 8 << 20
	usualScatters     = 1024
	// waveRuns is how many of the maps' runs are listed at once.
	waveRuns = 4096
)

// scatteredLines warns if the input has a header or records of several lines, and a random order gets only lines.
func scatteredLines(steps []*task.Step, sources []plan.Source) []string {
	input := steps[0].Input
	isSequences := func(source plan.Source) bool {
		return input.Format == "" && format.NamedLayout(source.File().Path) != ""
	}
	isCSV := func(source plan.Source) bool { return source.File().Format == format.CSV && !input.NoHeader }
	const takes = "--random-order takes each line from a script or an earlier step for a record; "
	switch {
	case !slices.ContainsFunc(steps, (*task.Step).ScattersPrintedLines):
	case input.Multiline.HasRecords() || slices.ContainsFunc(sources, isSequences):
		return []string{takes + "records of several lines stay whole only in a first step without a mapper"}
	case slices.ContainsFunc(sources, isCSV):
		return []string{takes + "if the scripts print CSV with a header, add --keep-header"}
	}
	return nil
}

// scatter comes before the reducers of a random order. The counts of the map tasks give each
// record its index in the step, by which tasks of their own sort it. Those are not journaled:
// a resumed job runs them again, to the same effect.
func (p *phaseRun) scatter(input mapOutput) (runs []sortspill.Run, made []string, err error) {
	r := p.step.run
	size := max(leastScatterBytes, input.bytes/usualScatters)
	mostRuns := max(1, r.Budget.MostRuns()/(usualScatters+input.runs/waveRuns+1))
	var wave []task.Spec
	var tasks, listed int
	var index, room int64
	runWave := func() error {
		results, err := p.runScatters(wave)
		for _, result := range results {
			runs, made = append(runs, result.Runs...), append(made, result.Paths()...)
		}
		wave, listed, room = nil, 0, 0
		return err
	}
	err = r.ledger.Each(p.step.maps(), func(e *ledger.Entry) error {
		if len(e.Result.Runs) == 0 {
			return nil
		}
		if room <= 0 {
			spec := p.newSpec(task.Scatter, tasks)
			spec.FirstRecord, spec.MostRuns = index, mostRuns
			wave, tasks, room = append(wave, spec), tasks+1, size
		}
		last := &wave[len(wave)-1]
		last.Runs = append(last.Runs, e.Result.Runs...)
		index, room, listed = index+e.Result.Totals.MapOut, room-e.Result.Totals.SpilledBytes, listed+len(e.Result.Runs)
		if listed < waveRuns {
			return nil
		}
		return runWave()
	})
	if err == nil && len(wave) > 0 {
		err = runWave()
	}
	return runs, made, err
}

// runScatters runs tasks side by side, and returns their results in order.
func (p *phaseRun) runScatters(specs []task.Spec) ([]task.Result, error) {
	r := p.step.run
	defer r.executor.EndPhase()
	step := p.step
	division, err := step.besideHeldRuns(r.Budget.Merges(step.step, step.sources, len(specs)), step.step.AmpleToSort(sizeOfRuns(specs[0].Runs)))
	if err != nil {
		return nil, err
	}
	loop := attempts.Loop{Executor: r.executor, Slots: r.inFlight(division.Slots, len(specs)), Attempts: r.ReduceAttempts}
	results := make([]task.Result, len(specs))
	err = loop.Run(r.ctx, attempts.Numbered(len(specs), func(i int) (*attempts.Task, error) {
		spec := specs[i]
		spec.Share, spec.Weight = division.Share, sizeOfRuns(spec.Runs)
		return &attempts.Task{Spec: spec, Accept: func(result task.Result) error {
			results[i] = result
			r.console.advance(spec.Weight)
			if r.resumable() {
				return nil
			}
			return r.env.Store.RemoveEach(spec.Inputs())
		}}, nil
	}))
	if failure, ok := errors.AsType[*attempts.Failure](err); ok {
		err = failure.Err
	}
	return results, err
}
