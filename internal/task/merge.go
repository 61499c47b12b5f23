package task

import (
	"errors"
	"slices"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/sortspill"
)

// merge visits the task's partition in order.
func (a *attempt) merge(visit sortspill.Visit) error {
	return a.mergeRuns(a.Runs, a.Step.Shuffle.Stored(a.ID.Index), visit)
}

func (a *attempt) mergeRuns(runs []sortspill.Run, partition int, visit sortspill.Visit) error {
	return a.withMergeOptions(runs, func(options sortspill.MergeOptions) error { return sortspill.Merge(runs, partition, options, visit) })
}

func (a *attempt) mergeToOneRun() error {
	return a.withMergeOptions(a.Runs, func(options sortspill.MergeOptions) error {
		run, err := sortspill.Compact(a.Runs, options)
		a.result.Runs = []sortspill.Run{run}
		return err
	})
}

// runsFetchedAtOnce costs no memory, since each run is fetched into the buffer that it is merged from.
const runsFetchedAtOnce = 16

// fanIn is how many runs may be open at once.
func (a *attempt) fanIn() int {
	return min(a.Share.OpenFiles-a.Step.LeastOpenFiles(true)+2, sortspill.MaxFanIn)
}

func (a *attempt) withMergeOptions(runs []sortspill.Run, merge func(sortspill.MergeOptions) error) error {
	// A merge holds the longest record beside its buffers.
	if slices.ContainsFunc(runs, func(run sortspill.Run) bool { return a.room.Exceeds(run.Longest) }) {
		if err := a.room.Enter(); err != nil {
			return err
		}
		defer a.room.Leave()
	}
	buffers, fanIn := int(a.spare), a.fanIn()
	if connection := int(stores.TraitsOf(a.Scratch).ReaderMemory); connection > 0 && len(runs) > 0 {
		// Each open run has a connection too.
		fanIn = min(fanIn, len(runs), buffers/2/connection)
		buffers -= fanIn * connection
	}
	open := OpenRun(a.ctx, a.Store)
	if crowdTheCache(runs) {
		open = openRunOnce(a.ctx, a.Store)
	}
	ahead := 1
	if a.FetchAhead {
		ahead = runsFetchedAtOnce
	}
	return merge(sortspill.MergeOptions{
		Ahead:    ahead,
		Memory:   buffers,
		FanIn:    fanIn,
		From:     a.From,
		To:       a.To,
		Open:     open,
		Create:   a.createRun,
		Remove:   a.Store.Remove,
		Progress: a.live.Progress,
	})
}

// partitionIsEmpty looks into one run after another, which takes no merge passes.
func (a *attempt) partitionIsEmpty() (bool, error) {
	found := errors.New("a record")
	for i := range a.Runs {
		err := a.mergeRuns(a.Runs[i:i+1], a.Step.Shuffle.Stored(a.ID.Index), func(_, _ []byte, _ int, _ bool) error { return found })
		if errors.Is(err, found) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// maxSampleArena holds the sample of a hundred reducers, and a larger one spills.
const maxSampleArena = 32 << 20

func (a *attempt) findBounds() error {
	defer a.removeCreated()
	size := min(a.spare/2, maxSampleArena)
	buffer, err := sortspill.NewBuffer(int(size), 1, nil)
	if err != nil {
		return err
	}
	defer buffer.Close()
	a.spare -= size
	a.result.Bounds, err = a.Step.Shuffle.Bounds(a.Runs, a.mergeRuns, &sortspill.Spiller{Buffer: buffer, Create: a.createRun, Compress: a.CompressSpills})
	return err
}
