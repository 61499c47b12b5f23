package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/sortspill"
)

// mostUnsaved bounds the finished work that kill -9 can cost. The time counts from the start of a
// step's maps, and goes on through its reducers, whose results rest on the same runs.
const mostUnsaved = 5 * time.Second

// holdRuns has a map phase keep its runs in the memory that neither it nor the reducers need. It
// returns what is left for the tasks.
func (s *stepRun) holdRuns(maps plan.Division) plan.Division {
	r := s.run
	if s.step.Shuffle == nil || r.readsOverNetwork() {
		return maps
	}
	var input int64
	expected := make([]sortspill.Run, len(s.sources)) // A guess, which besideHeldRuns corrects.
	for i, source := range s.sources {
		input, expected[i].Size = max(input, cmp.Or(source.ChunkSize, source.Size())), source.Size()
	}
	reduces := r.Budget.Reduces(s.step, s.sources, len(expected))
	room := min(
		maps.Surplus(s.step, false, s.step.AmpleToSort(input)),
		reduces.Surplus(s.step, true, s.step.AmpleToReduce(expected, reduces.Share.Cores, r.CompressSpills)),
	)
	if room > 0 {
		r.held.Admit(room, func(name string) bool { return strings.HasSuffix(name, ".run") })
	}
	return maps.Less(room)
}

// besideHeldRuns takes the held runs out of the memory of a later phase. If its tasks would be left
// with less than ample, the runs go to disk instead.
func (s *stepRun) besideHeldRuns(division plan.Division, ample int64) (plan.Division, error) {
	if size := s.run.held.Size(); size <= division.Surplus(s.step, true, ample) {
		return division.Less(size), nil
	}
	if err := s.run.saveRuns(); err != nil {
		return division, err
	}
	s.run.held.Release()
	return division, nil
}

// saveIfDue comes before a result is entered. The step's last result makes its runs needless.
func (s *stepRun) saveIfDue(e *ledger.Entry) error {
	r := s.run
	if !r.resumable() || !r.held.IsOverdue(mostUnsaved) {
		return nil
	}
	if e.ID.Reduce && !e.ID.Merge && r.ledger.Count(s.reduces())+1 == s.step.Reducers() {
		return nil
	}
	return r.saveRuns()
}

// saveRuns writes the held runs. The step's later runs go straight to disk: holding them would only add a copy.
func (r *run) saveRuns() error {
	if err := r.held.Settle(r.ctx); err != nil {
		return err
	}
	r.ledger.NoteSaved()
	return nil
}

// hasUnsaved reports whether any of the runs is only in memory.
func (r *run) hasUnsaved(runs []sortspill.Run) bool {
	return slices.ContainsFunc(runs, func(run sortspill.Run) bool { return r.held.IsUnsaved(run.Name) })
}

// saveKeptRuns writes the held runs that a resumed job or a replay will need.
func (r *run) saveKeptRuns(replayed []string) {
	err := bug.Catch(func() error {
		if r.resumable() && len(r.held.Unsaved()) > 0 {
			return r.saveRuns()
		}
		return r.held.Save(r.ctx, replayed)
	})
	if err != nil {
		r.console.warnf("the sorted runs that were in memory could not be kept, so their map tasks must be run again: %v", err)
	}
}
