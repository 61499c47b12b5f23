// Package executor gets task specs run. It knows nothing of retries, order or output.
package executor

import (
	"context"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// An Executor runs attempts, here or on a cluster.
type Executor interface {
	// Run runs one attempt. It is called from many goroutines at once, even for one task if the
	// specs differ in Attempt. Ending ctx ends that attempt and no other; on a cluster, Run
	// returns before it has stopped.
	Run(ctx context.Context, spec task.Spec, live task.Live) (task.Result, error)
	// Recover stops what a killed job left running, and returns the tasks that had succeeded,
	// in the order of their Runs. It comes before any Run, and leaves Config.Dir in place.
	Recover(ctx context.Context) ([]Finished, error)
	// EndPhase is called between phases, when no Run is under way.
	EndPhase()
	// Close ends whatever attempts have left behind.
	Close()
}

// Traits are what the engine must know of an executor.
type Traits struct {
	// Remote is set if tasks run on other machines. Each then has the whole memory budget, may
	// wait in a queue, and sees neither our pipes nor our $TMPDIR.
	Remote bool
	// NoSharedDisk is set if those machines see none of this one's files. All that a task reads
	// and writes then goes through the store of --tmp-dir.
	NoSharedDisk bool
	// Image names what those machines' programs come from, if that is not this machine's.
	Image string
	// InFlight is how many attempts to hand over at once, and ChunksInFlight the same for chunks
	// cut from a stream. At 0, the job's budget decides.
	InFlight, ChunksInFlight int
}

// A ClusterError is the failure of a whole phase, such as a refused submission. No task's input is to blame.
type ClusterError struct{ Err error }

func (e *ClusterError) Error() string { return e.Err.Error() }
func (e *ClusterError) Unwrap() error { return e.Err }

// Finished is a task that succeeded, perhaps after its job was killed.
type Finished struct {
	ID task.ID
	// Fingerprint is the one that the task's spec carried.
	Fingerprint string
	Result      task.Result
}

// A Factory is a front end's choice of executor. The engine opens it once it has a work folder.
type Factory interface {
	Traits() Traits
	Open(Config) Executor
}

// Config is what the engine gives an executor.
type Config struct {
	// Dir is for the executor alone, and the first Run may empty it. It is an absolute path in
	// the work folder or, under NoSharedDisk, a URL below --tmp-dir.
	Dir string
	// Under NoSharedDisk, Copies is a folder beside Dir that is kept for a resumed job, and Mirror
	// is the packed stage.Mirror that tasks run in.
	Copies, Mirror string
	Store          stores.Set
	Note, Warn     func(string)
	// Status is told why the job waits, and "" once it doesn't.
	Status func(string)
}
