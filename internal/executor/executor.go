// Package executor gets task specs run. It knows nothing of attempts, order or output.
package executor

import (
	"context"

	"github.com/mrstream/mrstream/internal/task"
)

// An Executor runs attempts, here or on a cluster.
type Executor interface {
	// Run returns once the attempt has ended. It is called from many goroutines at once.
	Run(ctx context.Context, spec task.Spec, live task.Live) (task.Result, error)
	// EndPhase is called between phases, when no attempt is running.
	EndPhase()
	// Close ends whatever attempts have left behind.
	Close()
}
