package engine

import (
	"cmp"
	"slices"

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
	if finished, err := s.finished(); finished || err != nil {
		return err // The maps that were run again came out as before.
	}
	runs, scattered, err := s.prepareRuns(input)
	if err != nil {
		return err
	}
	division := r.Budget.Reduces(s.step, s.sources, len(runs))
	division, err = s.besideHeldRuns(division, s.step.AmpleToReduce(runs, division.Share.Cores, r.CompressSpills))
	if err != nil {
		return err
	}
	p := &phaseRun{Phase: s.reduces(), step: s, share: division.Share, tasks: s.step.Shuffle.Partitions}
	p.slots = r.inFlight(division.Slots, p.tasks)
	p.tellSlots(division)
	bounds, err := p.findBounds(runs)
	if err != nil {
		return err
	}
	order := largestFirst(input.weights)
	err = p.execute(p.tasks, attempts.Numbered(p.tasks, func(i int) (*attempts.Task, error) {
		partition := order[i]
		spec := p.newSpec(task.Reduce, partition)
		spec.Maps, spec.Runs, spec.Header = input.tasks, runs, input.header
		spec.From, spec.To = bounds.of(partition)
		spec.Weight = input.weights[partition]
		if r.ledger.Has(spec.ID) {
			r.console.advance(input.bytes / int64(p.tasks))
			r.console.taskDone()
			return nil, nil
		}
		defer p.endSource(partition)
		return p.newTask(spec, input.fingerprint)
	}))
	if err != nil {
		return err
	}
	return r.env.Store.RemoveEach(scattered)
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

// prepareRuns returns the runs that reducers read, and the names of those that a random order has
// made. It leaves the reduce phase on the console.
func (s *stepRun) prepareRuns(input mapOutput) (runs []sortspill.Run, scattered []string, err error) {
	all, isRandom := s.mapRuns(input), s.step.Shuffle.IsRandom()
	if isRandom {
		s.run.console.beginPhase(s.reduces(), 2*input.bytes, s.step.Reducers())
		p := &phaseRun{Phase: s.reduces(), step: s}
		if runs, scattered, err = p.scatter(input); err != nil {
			return nil, nil, err
		}
		all = sequenceOf(runs)
	}
	runs, merged, err := s.listRuns(all)
	if err == nil && (merged || !isRandom) {
		s.run.console.beginPhase(s.reduces(), input.bytes, s.step.Reducers())
	}
	return runs, scattered, err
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
