package batch

import "context"

// A Cluster is a batch system. It starts arrays of processes, called elements, each of which
// runs one batch of tasks. Its methods are called one at a time.
type Cluster interface {
	// Limits is called before the first Submit.
	Limits(ctx context.Context) (Limits, error)
	// Submit returns an id for each element. A [QuotaError] or [UnreachableError] is tried again.
	Submit(ctx context.Context, array Array) (ids []string, err error)
	// Poll returns a status for each id. They are all of the elements with that name that still
	// matter, and none has been reported as ended. Any error but a [HopelessError] is tried again.
	Poll(ctx context.Context, name string, ids []string) ([]Status, error)
	// Cancel ends all arrays with a name, which a process that has died may have submitted.
	Cancel(ctx context.Context, name string) error
}

// Limits are what a cluster allows and has, counted in elements.
type Limits struct {
	// ArraySize is the most in one array, and Queued the most that are pending or running.
	ArraySize, Queued int
	// Slots is how many could run at once, and Throttle how many may, or 0 for no limit.
	Slots, Throttle int
	// Lingers is set if an array stays in the cluster when it has finished, until Cancel.
	Lingers bool
}

// An Array is one submission. Element N must run "mrstream task BUILD NODE Dir/N.batch".
type Array struct {
	// Name is shared by the arrays of a phase.
	Name, Dir string
	// Of Size elements, at most Throttle may run at once.
	Size, Throttle int
	// Memory is a task's budget in bytes, without its scripts.
	Memory int64
	// Node, if set, is the only one that the elements may run on. They must not run on those in Avoid.
	// An array with either that is refused is submitted again with neither.
	Node  string
	Avoid []string
	// Env must be added to each element's environment. It may hold credentials.
	Env []string
}

// A State is how far an element has come.
type State int

// All states from Gone on are final, and matter only if a task has no commit record.
const (
	Pending State = iota
	Running
	Gone     // It exited with 0, or the cluster has forgotten it.
	Lost     // It ended through no fault of its tasks.
	TimedOut // It reached its time limit.
	Failed   // It ended in another way, for which the running task is blamed.
)

// A Status is what a cluster says of an element.
type Status struct {
	State State
	// Reason says why it is pending, if that is known. For a final state it completes a
	// sentence about the element, as "was preempted on node n1" does.
	Reason string
	// NeedsAttention is set if it will stay pending until somebody acts.
	NeedsAttention bool
}

// A QuotaError refuses an array because the user would have too many elements.
type QuotaError struct{ Err error }

// An UnreachableError means that the cluster did not answer. It may have taken the array.
type UnreachableError struct{ Err error }

// A HopelessError means that no element of the job can ever run.
type HopelessError struct{ Err error }

func (e HopelessError) Error() string    { return e.Err.Error() }
func (e QuotaError) Error() string       { return e.Err.Error() }
func (e UnreachableError) Error() string { return e.Err.Error() }
