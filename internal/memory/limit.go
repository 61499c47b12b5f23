package memory

import (
	"fmt"
	"math"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/text"
)

// A processLimit bounds what the process may map, whether or not it ever touches it.
type processLimit struct {
	resource int
	command  string // that sets it
	bytes    int64
}

var processLimits = sync.OnceValue(func() (set []processLimit) {
	for _, l := range []processLimit{{resource: unix.RLIMIT_AS, command: "ulimit -v"}, {resource: unix.RLIMIT_DATA, command: "ulimit -d"}} {
		var limit unix.Rlimit
		if err := unix.Getrlimit(l.resource, &limit); err == nil && limit.Cur < math.MaxInt64 {
			l.bytes = int64(limit.Cur)
			set = append(set, l)
		}
	}
	return set
})

// Available returns the least of the machine's memory and what the process's limits leave of it.
func Available() int64 {
	available := Physical()
	for _, l := range processLimits() {
		available = min(available, max(l.left(), 0))
	}
	return available
}

// left sets aside what Go's runtime will need, since that ends the process if it gets none.
func (l processLimit) left() int64 { return l.bytes - mapped(l.resource) - runtimeReserve(l.resource) }

// allocationError names the limit that is nearest, if there is one.
func allocationError(size int, err error) error {
	cause, left := "", int64(math.MaxInt64)
	for _, l := range processLimits() {
		if l.left() < left {
			cause, left = fmt.Sprintf(" raise %s, which is %d, or", l.command, l.bytes>>10), l.left()
		}
	}
	return fmt.Errorf("cannot get %s more (%w);%s lower --memory or --jobs", text.Size(size), err, cause)
}
