package executor

import (
	"context"
	"slices"
	"sync"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/pipes"
)

// Local runs tasks in this process, as many at once as it is asked to.
type Local struct {
	store stores.Set
	gate  memory.Gate
	guard pipes.Guard

	mu   sync.Mutex
	idle []*task.Worker // by falling slot
	made int
}

// NewLocal returns an executor, which needs a Close at the end.
func NewLocal(files stores.Set) *Local { return &Local{store: files, gate: memory.NewGate()} }

// LocalFactory opens a [Local].
type LocalFactory struct{}

// Traits leaves everything to the job's budget.
func (LocalFactory) Traits() Traits { return Traits{} }

// Open returns a Local.
func (LocalFactory) Open(config Config) Executor { return NewLocal(config.Store) }

// Recover finds nothing, since local tasks end with their job.
func (*Local) Recover(context.Context) ([]Finished, error) { return nil, nil }

// Run runs one attempt.
func (l *Local) Run(ctx context.Context, spec task.Spec, live task.Live) (task.Result, error) {
	worker := l.take()
	defer l.put(worker)
	return worker.Run(ctx, spec, live)
}

// take returns the worker with the lowest slot that is free.
func (l *Local) take() *task.Worker {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		l.made++
		return &task.Worker{Store: l.store, Gate: l.gate, Guard: &l.guard, Slot: l.made - 1}
	}
	worker := l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	return worker
}

func (l *Local) put(worker *task.Worker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at, _ := slices.BinarySearchFunc(l.idle, worker, func(a, b *task.Worker) int { return b.Slot - a.Slot })
	l.idle = slices.Insert(l.idle, at, worker)
}

// EndPhase releases what was kept from one task to the next. No task may be running.
func (l *Local) EndPhase() {
	for _, worker := range l.idle {
		worker.Free()
	}
	l.idle, l.made = nil, 0
}

// Close ends any process that a task left behind.
func (l *Local) Close() {
	l.EndPhase()
	l.guard.Close()
}
