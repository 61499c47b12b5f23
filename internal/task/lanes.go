package task

import (
	"context"
	"io"
	"runtime"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/sortspill"
)

// feedReducer returns the feed of a reducer, which uses the cores that other tasks leave idle.
func (a *attempt) feedReducer(counts *shuffle.Counts, allowance *memory.Allowance) func(io.Writer) error {
	return func(out io.Writer) error {
		counts.Start(a.shuffleSpec())
		load := shuffle.LoadOf(a.Runs, a.Step.Reducers(), a.CompressSpills)
		lanes := load.Plan(a.mostLanes(), a.spare)
		switch {
		case lanes.Count > 1:
			return a.feedRanges(out, counts, lanes, load)
		case a.spare < 4*leastArena || a.Step.Reducers() > 1 && a.Share.Cores < 2:
			return a.feedSorted(Reducer, a.merge, counts, allowance)(out)
		}
		// The pages of one lane come out of the slack in the share.
		whole := shuffle.Range(func(out io.Writer, counts *shuffle.Counts) error {
			return a.feedSorted(Reducer, a.merge, counts, allowance)(out)
		})
		return lanes.Write(out, counts, func() (next shuffle.Range, _ error) {
			next, whole = whole, nil
			return next, nil
		}, func() {})
	}
}

// mostLanes returns how many ranges of keys the task may merge at once, memory aside.
func (a *attempt) mostLanes() int {
	switch {
	case len(a.Runs) > a.fanIn(): // It takes passes.
	case a.FetchAhead || stores.TraitsOf(a.Scratch).ReaderMemory > 0: // Over a network, a run is best read in one sweep.
	default:
		return a.Step.mostLanes(a.Share.Cores)
	}
	return 1
}

func (s *Step) mostLanes(cores int) int {
	cores = min(cores, runtime.GOMAXPROCS(0))
	switch op := s.Reducer.Fold.Op; {
	case s.Output.Routes() || s.Output.Container() != "":
		return 1 // Such output is slower than its merge, and may need the rest of the share.
	case op != "" && op != fold.Top && s.Shuffle.IsRandom():
		return 1 // The groups that it folds don't follow from the sort keys.
	case s.Reducer.IsProcess():
		return cores - 1
	}
	return cores
}

func (a *attempt) feedRanges(out io.Writer, total *shuffle.Counts, lanes shuffle.Lanes, load shuffle.Load) error {
	ctx, stop := context.WithCancel(a.ctx)
	defer stop()
	options := sortspill.MergeOptions{From: a.From, To: a.To, Open: OpenRun(ctx, a.Store), Progress: a.live.Progress}
	if crowdTheCache(a.Runs) {
		options.Open = openRunToShare(ctx, a.Store)
	}
	spec := a.Step.Shuffle
	division, err := sortspill.Divide(a.Runs, spec.Stored(a.ID.Index), options, spec.GroupOfStart())
	if err != nil {
		return err
	}
	defer division.Close()
	begun := 0
	return lanes.Write(out, total, func() (shuffle.Range, error) {
		merge, err := division.Next(lanes.RangeSize)
		if merge == nil {
			return nil, err
		}
		isFirst := begun == 0
		begun++
		return func(out io.Writer, counts *shuffle.Counts) error {
			allowance := a.room.NewAllowance(shuffle.LaneCopies * int64(load.Longest))
			defer allowance.Free()
			return a.writeSorted(Reducer, stretch{merge, isFirst}, counts, out, allowance)
		}, nil
	}, stop)
}
