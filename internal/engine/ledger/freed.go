package ledger

import (
	"encoding/json"

	"github.com/mrstream/mrstream/internal/task"
)

// Freed names files that a job removes to save disk: the runs of a step, or else its parts.
type Freed struct {
	Step int
	Runs bool `json:",omitempty"`
}

// NoteFreed records that files are about to be removed, so that a resumed job doesn't take
// that for damage.
func (l *Ledger) NoteFreed(files Freed) {
	l.note(Entry{Freed: files}, func(at position) { l.freed[files] = at })
}

// NoteSaved records that all the runs that were held in memory have been written.
func (l *Ledger) NoteSaved() { l.note(Entry{Saved: true}, func(at position) { l.saved = at }) }

func (l *Ledger) note(e Entry, noted func(position)) {
	if !l.Resumable {
		return
	}
	content, _ := json.Marshal(e) // Numbers always encode.
	l.mu.Lock()
	defer l.mu.Unlock()
	// A lost note costs only the wording of a reason, and a full disk must still be freed.
	if at, err := l.journal.append(content); err == nil {
		noted(at)
	}
}

// WasFreed reports whether those files were removed after a task had made its result.
func (l *Ledger) WasFreed(id task.ID, files Freed) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.freed[files] > l.position(id)
}

// WasUnsaved reports whether some of an entry's runs may never have left memory.
func (l *Ledger) WasUnsaved(e *Entry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return e.Held && l.saved < l.position(e.ID)
}
