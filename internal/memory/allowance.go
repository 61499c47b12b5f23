package memory

import (
	"errors"
	"fmt"
	"sync"

	"github.com/mrstream/mrstream/internal/text"
)

// ErrShort is wrapped by the error of a task that needs more memory than it may have.
// Another attempt would need as much.
var ErrShort = errors.New("out of memory")

// overdraft is what the one task that is past the gate may hold beyond its share. It
// comes out of the runner's 32 MiB beside the budget.
const overdraft = 8 << 20

// An Allowance counts what a task holds on the Go heap because it cannot be spilled.
type Allowance struct {
	room *Room
	size int64

	mu      sync.Mutex
	taken   int64
	entered bool
}

// NewAllowance returns an allowance of size bytes of the task's share. It needs a Free at the end.
func (r *Room) NewAllowance(size int64) *Allowance { return &Allowance{room: r, size: size} }

// Take counts n more bytes, until Free. Its error wraps ErrShort if they don't fit.
func (a *Allowance) Take(n int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.taken+n > a.size+overdraft {
		return fmt.Errorf("%w: this task has %s for that; raise --memory, or lower --jobs so that each task gets more of it", ErrShort, text.Size(a.size+overdraft))
	}
	if a.taken+n > a.size && !a.entered {
		if err := a.room.Enter(); err != nil {
			return err
		}
		a.entered = true
	}
	a.taken += n
	return nil
}

// Free gives back all that was taken.
func (a *Allowance) Free() {
	if a.entered {
		a.room.Leave()
	}
	a.taken, a.entered = 0, false
}
