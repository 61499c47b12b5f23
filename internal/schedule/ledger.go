package schedule

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/task"
)

// An entry is a line of the journal: a finished task, the end of a stream, or a staged output.
type entry struct {
	ID     task.ID `json:",omitzero"`
	Print  fingerprint
	Result task.Result `json:",omitzero"`
	// Chunks is how many tasks a stream made.
	Chunks int `json:",omitempty"`
	// Staged is the identity of the folder that is about to become the output.
	Staged string `json:",omitempty"`
	// Elapsed is how long the job had run, over all its starts.
	Elapsed time.Duration
}

// endOf returns the ID under which the end of a task's stream is entered.
func endOf(id task.ID) task.ID { return task.ID{Step: id.Step, Index: id.Index, Chunk: -1} }

// A ledger holds the one accepted result of each task, and copies it to the journal.
// What an earlier run left counts only once its step has been reviewed.
type ledger struct {
	run      *run
	jobPrint string
	programs map[programKey]*programPrint
	resumed  bool
	before   time.Duration

	mu       sync.Mutex
	entries  map[task.ID]*entry
	counters tally.Counters // only for their count, so that too many fail the job early
}

func newLedger(r *run, sources []plan.Source) *ledger {
	l := &ledger{run: r, entries: map[task.ID]*entry{}, programs: programPrints(r.Steps, r.Ship)}
	l.jobPrint = jobPrint(sources, l.programs)
	return l
}

func (l *ledger) load(entries []entry, elapsed time.Duration) {
	l.resumed, l.before = true, elapsed
	for i, e := range entries {
		if e.Staged == "" {
			l.entries[e.ID] = &entries[i]
		}
	}
}

func (l *ledger) add(e entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.countCounters(e); err != nil {
		return err
	}
	if e.Staged == "" {
		l.entries[e.ID] = &e
	}
	if l.run.Target.Path == "" || l.run.streamed {
		return nil
	}
	e.Elapsed = l.before + time.Since(l.run.summary.Start)
	return l.run.work.Append(e)
}

func (l *ledger) countCounters(e entry) error {
	for _, counter := range e.Result.Counters {
		if err := l.counters.Add(counter, l.run.Steps[0].Scripts.CounterLimit); err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) get(id task.ID) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[id]
}

func (l *ledger) has(id task.ID) bool { return l.get(id) != nil }

// hasSource reports whether all the tasks of a source are done.
func (l *ledger) hasSource(s *stepRun, index int) bool {
	id, chunks := task.ID{Step: s.step.Number, Index: index}, 1
	if s.sources[index].IsStream() {
		end := l.get(endOf(id))
		if end == nil {
			return false
		}
		chunks = end.Chunks
	}
	for ; id.Chunk < chunks; id.Chunk++ {
		if !l.has(id) {
			return false
		}
	}
	return true
}

func (l *ledger) hasMaps(s *stepRun) bool {
	for index := range s.sources {
		if !l.hasSource(s, index) {
			return false
		}
	}
	return true
}

// finished reports whether all the tasks of a step are done.
func (l *ledger) finished(s *stepRun) bool {
	return l.hasMaps(s) && (s.step.Shuffle == nil || len(l.phase(s.step.Number, true)) == s.step.Shuffle.Partitions)
}

// phase returns the entries of a phase's tasks, in order.
func (l *ledger) phase(step int, reduce bool) []*entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.DeleteFunc(slices.Collect(maps.Values(l.entries)), func(e *entry) bool {
		return e.ID.Step != step || e.ID.Reduce != reduce || e.ID.Chunk < 0
	})
	slices.SortFunc(entries, func(a, b *entry) int { return compareIDs(a.ID, b.ID) })
	return entries
}

func (l *ledger) results(step int, reduce bool) (results []*task.Result) {
	for _, e := range l.phase(step, reduce) {
		results = append(results, &e.Result)
	}
	return results
}

// paths lists the files of all entries.
func (l *ledger) paths() (paths []string) {
	for _, e := range l.entries {
		paths = append(paths, e.Result.Paths()...)
	}
	return paths
}

func compareIDs(a, b task.ID) int { return cmp.Or(a.Index-b.Index, a.Chunk-b.Chunk) }
