package engine

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

func (s *stepRun) reducePhase() error {
	r := s.run
	input, err := s.mapOutput()
	if err == nil {
		err = cmp.Or(input.conflict, s.checkFields(input.fields))
	}
	if err == nil {
		err = s.reviewReduces(input.fingerprint)
	}
	if err != nil {
		return err
	}
	listed := min(input.runs, r.Budget.MostRuns())
	division := r.Budget.Reduces(s.step, s.sources, listed)
	p := &phaseRun{Phase: s.reduces(), step: s, share: division.Share, tasks: s.step.Shuffle.Partitions}
	p.slots = r.inFlight(division.Slots, p.tasks)
	p.tellSlots(division)
	runs, merged, err := p.begin(input, listed)
	if err != nil {
		return err
	}
	bounds, err := p.findBounds(runs)
	if err != nil {
		return err
	}
	order := largestFirst(input.weights)
	var taken atomic.Int64
	err = p.execute(p.tasks, func(context.Context) (*attempts.Task, error) {
		for {
			turn := int(taken.Add(1) - 1)
			if turn >= p.tasks {
				return nil, nil
			}
			partition := order[turn]
			spec := p.newSpec(task.Reduce, partition)
			spec.Maps, spec.Runs, spec.Header = input.tasks, runs, input.header
			spec.From, spec.To = bounds.of(partition)
			spec.Weight = input.weights[partition]
			if !r.ledger.Has(spec.ID) {
				defer p.endSource(partition)
				return p.newTask(spec, input.fingerprint)
			}
			r.console.advance(input.bytes / int64(p.tasks))
			r.console.taskDone()
		}
	})
	if err != nil {
		return err
	}
	return r.env.Store.RemoveEach(merged)
}

// largestFirst orders partitions so that no large one is left to run alone at the end.
func largestFirst(weights []int64) []int {
	order := make([]int, len(weights))
	for partition := range order {
		order[partition] = partition
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	return order
}

// mapOutput is what a step's reducers read.
type mapOutput struct {
	tasks, runs int
	bytes       int64
	// weights estimates the bytes of each partition. All are 0 if the partitions are to start in their own order.
	weights []int64
	fields  tally.Fields
	// header is that of CSV, and headerFrom the first input that had it. conflict tells of one that differs.
	header     fields.Header
	headerFrom string
	conflict   error
	// fingerprint rests on the runs' content. So a map that was run again to the same effect
	// costs no reducer its work, and one that came out differently costs them all.
	fingerprint ledger.Fingerprint
}

func (s *stepRun) mapOutput() (mapOutput, error) {
	out := mapOutput{tasks: s.run.ledger.Count(s.maps()), fingerprint: s.run.programs[reducerOf(s.step)].fingerprint}
	out.weights = make([]int64, s.step.Reducers())
	// Stdout takes partitions in order. Runs are not yet divided into ranges, or into a random order's parts.
	weighs := s.step.Reducers() > 1 && !s.prints(s.reduces()) && !s.step.Shuffle.IsRanged() && !s.step.Shuffle.IsRandom()
	err := s.run.ledger.Each(s.maps(), func(e *ledger.Entry) error {
		out.fields.Add(e.Result.Fields...)
		out.conflict = cmp.Or(out.conflict, s.takeHeader(&out, e))
		out.runs += len(e.Result.Runs)
		out.bytes += e.Result.Totals.SpilledBytes
		for _, run := range e.Result.Runs {
			out.fingerprint.Input = ledger.Digest(out.fingerprint.Input, run.Sum, run.Size)
			if weighs {
				sortspill.Weigh(run, out.weights)
			}
		}
		return nil
	})
	if out.header.IsSet() {
		out.fingerprint.Input = ledger.Digest(out.fingerprint.Input, out.header)
	}
	return out, err
}

// begin shows the phase, and returns the runs that its tasks read and the names of those that it had to make.
func (p *phaseRun) begin(input mapOutput, mostRuns int) (runs []sortspill.Run, made []string, err error) {
	if p.step.step.Shuffle.IsRandom() {
		p.step.run.console.beginPhase(p.Phase, 2*input.bytes, p.tasks)
		return p.scatter(input)
	}
	p.step.run.console.beginPhase(p.Phase, input.bytes, p.tasks)
	return p.listRuns(input.runs, mostRuns)
}

// listRuns returns the runs of the step's map tasks, in order. If there are more than the budget
// can list, it merges neighbours, and also returns the names of the runs that it made.
func (p *phaseRun) listRuns(total, most int) (runs []sortspill.Run, merged []string, err error) {
	const leastBatch = 256
	batch := 1
	if total > most {
		batch = max(leastBatch, total/most+1)
	}
	runs = make([]sortspill.Run, 0, min(total, total/batch+batch))
	done := 0 // runs[done:] wait to be merged.
	err = p.step.run.ledger.Each(p.step.maps(), func(e *ledger.Entry) error {
		for _, run := range e.Result.Runs {
			run.Weights = nil // The budget for the list has no room for them.
			runs = append(runs, run)
		}
		if batch == 1 || len(runs)-done < batch {
			return nil
		}
		spec := p.newSpec(task.MergeRuns, len(merged))
		spec.Runs = slices.Clone(runs[done:]) // An executor may keep it.
		result, err := p.runAside(spec)
		runs, merged = append(runs[:done], result.Runs...), append(merged, result.Paths()...)
		done = len(runs)
		return err
	})
	return runs, merged, err
}

// keyBounds are where range partitions meet. There are fewer if the keys run out.
type keyBounds struct {
	ranged bool
	keys   [][]byte
}

func (p *phaseRun) findBounds(runs []sortspill.Run) (keyBounds, error) {
	if !p.step.step.Shuffle.IsRanged() {
		return keyBounds{}, nil
	}
	spec := p.newSpec(task.FindBounds, 0)
	spec.Runs = runs
	result, err := p.runAside(spec)
	return keyBounds{true, result.Bounds}, err
}

// of returns the range of a partition's keys. A nil end is open.
func (b keyBounds) of(partition int) (from, to []byte) {
	if !b.ranged {
		return nil, nil
	}
	if partition > len(b.keys) {
		return []byte{0}, []byte{0}
	}
	if partition > 0 {
		from = b.keys[partition-1]
	}
	if partition < len(b.keys) {
		to = b.keys[partition]
	}
	return from, to
}
