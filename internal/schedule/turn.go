package schedule

import (
	"sync"

	"github.com/mrstream/mrstream/internal/store"
)

// A turn is one task's place in the output.
type turn struct {
	printer *printer
	path    string

	mu     sync.Mutex
	direct bool
	file   *store.File
	held   int64

	finished bool // guarded by the printer's lock, as is counted
	counted  int64
}

func (t *turn) Write(data []byte) (n int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.direct {
		return t.printer.Write(data)
	}
	if t.file == nil {
		if t.file, err = t.printer.env.Store.Create(t.path); err != nil {
			return 0, err
		}
	}
	t.held += int64(len(data))
	return t.file.Write(data)
}

func (t *turn) closeFile() (err error) {
	if t.file != nil {
		err, t.file = t.file.Close(), nil
	}
	return err
}

// goDirect prints what is held, and lets the task write through from then on.
func (t *turn) goDirect() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.closeFile()
	if files := t.printer.env.Store; err == nil && t.held > 0 {
		if err = files.CopyTo(t.printer, t.path); err == nil {
			err = files.Remove(t.path)
		}
	}
	if err != nil {
		t.printer.cancel(err) // Before the task can write past the gap.
	}
	t.held, t.direct = 0, true
	return err
}

// discard drops what a failed attempt wrote.
func (t *turn) discard() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = 0
	return t.closeFile()
}

// release closes the file of a task that has not finished.
func (t *turn) release() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		_ = t.closeFile() // The job is failing already.
	}
}

func (t *turn) finish() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	err, held := t.closeFile(), t.held
	t.mu.Unlock()
	if err == nil {
		t.printer.update(func() { t.finished, t.counted, t.printer.backlog = true, held, t.printer.backlog+held })
	}
	return err
}
