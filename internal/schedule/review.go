package schedule

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

// reasons counts the tasks that are redone, by why.
type reasons map[string]int

// review drops the entries of a step that don't match it or have lost their files, and
// tells the user. A finished step needs only its parts: its runs are long gone.
func (l *ledger) review(s *stepRun) error {
	if !l.resumed {
		return nil
	}
	why, reducesWhy := reasons{}, reasons{}
	for id, e := range l.entries {
		if id.Step != s.step.Number || id.Reduce && s.step.Shuffle != nil {
			continue
		}
		reason := "the inputs changed"
		if !id.Reduce && id.Index < len(s.sources) {
			reason = e.Print.differs(l.mapPrint(s, s.sources[id.Index]), s.sources[id.Index].File().Name)
		}
		if reason == "" && s.countSkipped(len(e.Result.Skipped)) > s.SkipBad {
			s.countSkipped(-len(e.Result.Skipped))
			reason = "more records were skipped than --skip-bad-records now allows"
		}
		if reason != "" {
			l.drop(e, reason, why)
		}
	}
	if s.step.Shuffle != nil && l.hasMaps(s) {
		if err := l.dropStaleReduces(s, reducesWhy); err != nil {
			return err
		}
	}
	finished := s.step.Shuffle != nil && l.finished(s)
	if err := l.dropDamaged(s, finished, why); err != nil {
		return err
	}
	l.tell(s, false, why)
	if s.reducesWhy = reducesWhy; l.finished(s) && s.step.Shuffle != nil {
		l.tell(s, true, reducesWhy)
	}
	return nil
}

// reviewReduces runs once the maps are done, since reducers must have read those very runs.
func (l *ledger) reviewReduces(s *stepRun) error {
	why := s.reducesWhy
	if s.reducesWhy = nil; why == nil {
		return l.dropStaleReduces(s, reasons{})
	}
	err := l.dropStaleReduces(s, why)
	if err == nil {
		l.tell(s, true, why)
	}
	return err
}

func (l *ledger) dropStaleReduces(s *stepRun, why reasons) error {
	print := l.reducePrint(s)
	for _, e := range l.phase(s.step.Number, true) {
		if reason := e.Print.differs(print, "the map output"); reason != "" {
			l.drop(e, reason, why)
		}
	}
	return l.verify(s, l.phase(s.step.Number, true), true, why)
}

// dropDamaged drops the maps whose files are not as they left them.
func (l *ledger) dropDamaged(s *stepRun, runsUnneeded bool, why reasons) error {
	return l.verify(s, l.phase(s.step.Number, false), runsUnneeded, why)
}

func (l *ledger) verify(s *stepRun, entries []*entry, runsUnneeded bool, why reasons) error {
	var group errgroup.Group
	group.SetLimit(min(s.Budget.Jobs, 8))
	for _, e := range entries {
		group.Go(func() error {
			reason, err := damage(s, e.Result, runsUnneeded)
			if reason != "" {
				s.countSkipped(-len(e.Result.Skipped))
				l.drop(e, reason, why)
			}
			return err
		})
	}
	return group.Wait()
}

func damage(s *stepRun, result task.Result, runsUnneeded bool) (reason string, err error) {
	for _, file := range result.Files {
		if err := context.Cause(s.ctx); err != nil {
			return "", err
		}
		if err := file.Verify(s.env.Store); errors.Is(err, task.ErrChanged) || errors.Is(err, fs.ErrNotExist) {
			return "an output file is damaged or missing", nil
		} else if err != nil {
			return "", err
		}
	}
	for _, run := range result.Runs {
		if runsUnneeded {
			break
		}
		if err := sortspill.Verify(run, task.OpenRun(s.ctx, s.env.Store)); errors.Is(err, sortspill.ErrDamaged) {
			return "a sorted run is damaged or missing", nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

// drop frees the entry's files for the disk's sake; they are swept in any case.
func (l *ledger) drop(e *entry, reason string, why reasons) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.entries, e.ID)
	if why != nil && e.ID.Chunk >= 0 {
		why[reason]++
	}
	for _, path := range e.Result.Paths() {
		if l.run.work.Holds(path) {
			_ = l.run.env.Store.Remove(path)
		}
	}
}

func (l *ledger) tell(s *stepRun, reduce bool, why reasons) {
	id := task.ID{Reduce: reduce}
	noun, prefix := id.Phase()+" task", "resume: "+s.console.stepPrefix(s.step.Number)
	reused := l.phase(s.step.Number, reduce)
	line := prefix + "reused " + text.Count(len(reused), noun)
	if reduce {
		line += fmt.Sprintf(" of %d", s.step.Shuffle.Partitions)
	} else if !slices.ContainsFunc(s.sources, plan.Source.IsStream) {
		line += fmt.Sprintf(" of %d", len(s.sources))
	}
	checked := map[string]bool{}
	for _, e := range reused {
		for name := range e.Print.Program.Scripts {
			checked[name] = true
		}
	}
	if len(reused) > 0 {
		line += "; checked " + strings.Join(append([]string{"inputs", "settings", "command"}, slices.Sorted(maps.Keys(checked))...), ", ") + " (imported modules are not checked)"
	}
	s.console.notef("%s", line)
	const most = 5
	for i, reason := range slices.Sorted(maps.Keys(why)) {
		if i == most {
			s.console.notef("%sand more, for %s", prefix, text.Count(len(why)-most, "other reason"))
			break
		}
		s.console.notef("%sredoing %s: %s", prefix, text.Count(why[reason], noun), reason)
	}
}
