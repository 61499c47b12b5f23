// Package ledger records the one accepted result of each task. It writes them to a journal, from
// which a job can resume. Only the first few thousand also stay in memory, and the others are read
// back when they are needed, so a million tasks cost a few bytes each.
package ledger

import (
	"bytes"
	"encoding/json"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// An Entry is a line of the journal: a finished task, the end of a stream, a staged output, or
// a note of files that were freed or saved.
type Entry struct {
	ID          task.ID `json:",omitzero"`
	Fingerprint Fingerprint
	Result      task.Result `json:",omitzero"`
	// Held is set if some of the result's runs were only in memory. An entry with Saved says that they no longer are.
	Held, Saved bool `json:",omitempty"`
	// Chunks is how many tasks a stream made. Such an entry's ID is from [EndOfStream].
	Chunks int `json:",omitempty"`
	// Staged is the identity of the folder that is about to become the output.
	Staged string `json:",omitempty"`
	Freed  Freed  `json:",omitzero"`
	// Elapsed is how long the job had run, over all its starts.
	Elapsed time.Duration `json:",omitempty"`
}

// EndOfStream returns the ID under which the end of a step's source is entered.
func EndOfStream(step, source int) task.ID { return task.ID{Step: step, Index: source, Chunk: -1} }

// IsTask is false for the end of a stream.
func (e *Entry) IsTask() bool { return e.ID.Chunk >= 0 }

// A Phase is the map, merge, reduce or write tasks of a step. Its fields are those of their IDs.
type Phase struct {
	Step                 int
	Reduce, Merge, Write bool
}

func phaseOf(id task.ID) Phase { return Phase{id.Step, id.Reduce, id.Merge, id.Write} }

// cacheSize bounds the entries that stay in memory, by the length of their JSON.
const cacheSize = 1 << 20

// A Ledger is safe for concurrent use.
type Ledger struct {
	// Resumable has every entry written to the journal, and not only those that leave memory.
	Resumable bool

	mu      sync.Mutex
	journal journal
	// positions has, for each index of a phase, the end of its stream and then its chunks.
	positions map[Phase][][]position
	cache     map[task.ID]*Entry
	cached    int // bytes
	// freed has the position of the latest note of each kind.
	freed map[Freed]position
	saved position
}

// New returns an empty ledger whose journal is the file at path. It needs a Close.
func New(files stores.Set, path string) *Ledger {
	return &Ledger{journal: journal{store: files, path: path}, positions: map[Phase][][]position{}, cache: map[task.ID]*Entry{}, freed: map[Freed]position{}}
}

// Load enters what the journal holds, and visits it all, oldest first. A later entry of a task
// replaces an earlier one.
func (l *Ledger) Load(visit func(*Entry)) error {
	return l.journal.each(func(at position, content []byte) {
		var e Entry
		if json.Unmarshal(content, &e) != nil {
			return
		}
		if e.Freed != (Freed{}) {
			l.freed[e.Freed] = at
			return
		}
		if e.Saved {
			l.saved = at
			return
		}
		if e.Staged == "" {
			l.enter(&e, at, l.takeRoom(content))
		}
		visit(&e)
	})
}

// Accept enters a task's result, unless it has one. It reports whether this one was the first.
func (l *Ledger) Accept(e Entry) (first bool, err error) {
	content, err := json.Marshal(e)
	if err != nil {
		return false, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.position(e.ID) != absent {
		return false, nil
	}
	// JSON cannot hold a name that is not UTF-8, so such an entry could not be read back.
	cache := l.takeRoom(content) || bytes.Contains(content, []byte(`\ufffd`))
	at := onlyCached
	if l.Resumable || !cache {
		at, err = l.journal.append(content)
	}
	if err == nil && e.Staged == "" {
		l.enter(&e, at, cache)
	}
	return err == nil, err
}

func (l *Ledger) takeRoom(content []byte) bool {
	if l.cached+len(content) > cacheSize {
		return false
	}
	l.cached += len(content)
	return true
}

func (l *Ledger) enter(e *Entry, at position, cache bool) {
	rows := growTo(l.positions[phaseOf(e.ID)], e.ID.Index+1)
	rows[e.ID.Index] = growTo(rows[e.ID.Index], e.ID.Chunk+2)
	rows[e.ID.Index][e.ID.Chunk+1] = at
	l.positions[phaseOf(e.ID)] = rows
	if cache {
		l.cache[e.ID] = e
	} else {
		delete(l.cache, e.ID)
	}
}

func growTo[T any](list []T, length int) []T {
	return append(list, make([]T, max(0, length-len(list)))...)
}

func (l *Ledger) position(id task.ID) position {
	rows := l.positions[phaseOf(id)]
	if id.Index >= len(rows) || id.Chunk+1 >= len(rows[id.Index]) {
		return absent
	}
	return rows[id.Index][id.Chunk+1]
}

// Has reports whether a task has a result.
func (l *Ledger) Has(id task.ID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.position(id) != absent
}

// Get returns an entry, which the caller must not change, or nil.
func (l *Ledger) Get(id task.ID) (*Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := l.position(id)
	if e := l.cache[id]; e != nil || at == absent {
		return e, nil
	}
	var e Entry
	return &e, l.journal.read(at, &e)
}

// Drop forgets a task's result, so that another can be accepted.
func (l *Ledger) Drop(id task.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.position(id) != absent {
		l.positions[phaseOf(id)][id.Index][id.Chunk+1] = absent
		delete(l.cache, id)
	}
}

// Count returns how many of a phase's tasks have a result.
func (l *Ledger) Count(phase Phase) (tasks int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, row := range l.positions[phase] {
		for i, at := range row {
			if i > 0 && at != absent {
				tasks++
			}
		}
	}
	return tasks
}

// Each visits a phase's entries in task order, the ends of streams among them. Entries may be
// dropped meanwhile, but none accepted.
func (l *Ledger) Each(phase Phase, visit func(*Entry) error) error {
	l.mu.Lock()
	rows := l.positions[phase]
	l.mu.Unlock()
	for index, row := range rows {
		for i := range row {
			e, err := l.Get(task.ID{Step: phase.Step, Reduce: phase.Reduce, Merge: phase.Merge, Write: phase.Write, Index: index, Chunk: i - 1})
			if err == nil && e != nil {
				err = visit(e)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Close closes the journal.
func (l *Ledger) Close() { l.journal.close() }
