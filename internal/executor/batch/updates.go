package batch

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
)

const (
	// A task writes an update each second, or less often where that keeps a phase under updatesPerSecond.
	leastUpdatePause, mostUpdatePause = time.Second, 30 * time.Second
	updatesPerSecond                  = 100
	// Updates carry stderrBurst bytes of stderr, and after that stderrRefill each. That is more than the
	// console shows. The task's log has every line.
	stderrBurst, stderrRefill = 256 << 10, 8 << 10
	stderrLineWidth           = 2 << 10
)

// An update is what one execution of a task says of itself while it runs.
type update struct {
	Node string
	// Age is how long it has run. Clocks may differ between machines.
	Age    time.Duration
	Bytes  int64
	Status string
	// Stderr has the lines since the last update, unless there were too many. Lines counts all so far.
	Stderr [][]byte
	Lines  int
}

// updatePause returns the time between updates, when so many tasks run at once.
func updatePause(running int) time.Duration {
	return min(time.Duration(running)*time.Second/updatesPerSecond, mostUpdatePause)
}

// An updateName tells the updates of a task apart.
type updateName struct {
	launch string
	serial int
}

func (f folder) updatePath(number int, name updateName) string {
	return stores.Join(f.shardPath(shardOf(number)), fmt.Sprintf("update-%d%s-%06d", number, name.launch, name.serial))
}

var updateFile = regexp.MustCompile(`^update-(\d+)(-\w+)-(\d+)$`)

func parseUpdateName(file string) (number int, name updateName, ok bool) {
	match := updateFile.FindStringSubmatch(file)
	if match == nil {
		return 0, name, false
	}
	number, _ = strconv.Atoi(match[1]) // The pattern admits only digits.
	name.serial, _ = strconv.Atoi(match[3])
	name.launch = match[2]
	return number, name, true
}

// An updater gathers a task's next update, on its node.
type updater struct {
	mu      sync.Mutex
	next    update
	changed bool
	// allowance is how many more bytes of stderr may be sent.
	allowance int
}

func newUpdater(node string) *updater {
	return &updater{next: update{Node: node}, changed: true, allowance: stderrBurst}
}

func (u *updater) change(do func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	do()
	u.changed = true
}

func (u *updater) live() task.Live {
	return task.Live{
		Progress: func(more int64) { u.change(func() { u.next.Bytes += more }) },
		Status:   func(text string) { u.change(func() { u.next.Status = text }) },
		Stderr: func(line []byte) {
			u.change(func() {
				u.next.Lines++
				if u.allowance > 0 {
					line = line[:min(len(line), stderrLineWidth)]
					u.next.Stderr = append(u.next.Stderr, bytes.Clone(line))
					u.allowance -= len(line) + 16
				}
			})
		},
	}
}

// take returns the update so far, and whether it has anything new.
func (u *updater) take() (update, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	taken, changed := u.next, u.changed
	u.next.Stderr, u.changed, u.allowance = nil, false, min(u.allowance+stderrRefill, stderrBurst)
	return taken, changed
}

// start writes updates until stop, which returns the last state. A task that is over within the pause writes none.
func (u *updater) start(f folder, number int, launch string, pause time.Duration) (stop func() update) {
	ctx, cancel := context.WithCancel(context.Background())
	began, name := time.Now(), updateName{launch: launch}
	var writer sync.WaitGroup
	writer.Go(func() {
		for Sleep(ctx, max(pause, leastUpdatePause)) {
			next, changed := u.take()
			if !changed {
				continue
			}
			next.Age = time.Since(began)
			name.serial++
			_ = bug.Catch(func() error { return f.write(f.updatePath(number, name), next) }) // The task's result does not depend on it.
		}
	})
	return func() update {
		cancel()
		writer.Wait()
		last, _ := u.take()
		return last
	}
}
