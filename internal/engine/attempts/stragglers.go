package attempts

import (
	"cmp"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

const (
	// An attempt is a straggler once it has run for slowFactor times as long as its peers did. The
	// factor leaves a job of two rounds of tasks room to end within twice its healthy time.
	slowFactor = 2.5
	// leastSlow keeps the jitter of very short tasks from counting.
	leastSlow = time.Second
	// recentPeers is how many finished tasks the usual time is taken from.
	recentPeers = 101
	// stragglerCheck is how often the running attempts are looked at.
	stragglerCheck = 100 * time.Millisecond
)

// peers are the finished tasks of one kind.
type peers struct {
	count int
	times [recentPeers]time.Duration
	sizes [recentPeers]int64
}

func (p *peers) add(spec task.Spec, elapsed time.Duration) {
	p.times[p.count%recentPeers], p.sizes[p.count%recentPeers] = elapsed, sizeOf(spec)
	p.count++
}

// usual returns the time and the size of a typical peer.
func (p *peers) usual() (time.Duration, int64) {
	kept := min(p.count, recentPeers)
	return median(p.times[:kept]), median(p.sizes[:kept])
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

// sizeOf is in bytes, as far as they are known, and never 0.
func sizeOf(spec task.Spec) int64 {
	size := 1 + spec.Weight
	for _, split := range spec.Splits {
		size += split.Length
	}
	for _, cut := range spec.Cuts {
		size += cut.Size()
	}
	return size
}

func (l *loop) addPeer(a *attempt) {
	if l.peers[a.spec.Kind] == nil {
		l.peers[a.spec.Kind] = new(peers)
	}
	l.peers[a.spec.Kind].add(a.spec, a.result.Elapsed)
}

// A straggler is a task whose only attempt has run for much longer than was to be expected.
type straggler struct {
	*taskState
	ran, expected time.Duration
}

// hurry gives stragglers a second attempt, the oldest first, as far as there is room. It does not
// wait for the source to run out, since a straggler may be what the source is waiting for.
func (l *loop) hurry() {
	for kind, finished := range l.peers {
		for _, s := range l.stragglers(kind, finished) {
			if l.running >= l.Slots || l.ctx.Err() != nil {
				return
			}
			if l.Hooks.Hurry != nil {
				l.Hooks.Hurry(s.Spec, s.ran, s.expected)
			}
			s.hurried = true
			l.start(s.taskState)
		}
	}
}

func (l *loop) stragglers(kind task.Kind, finished *peers) (found []straggler) {
	usualTime, usualSize := finished.usual()
	for _, t := range l.tasks {
		if t.Spec.Kind != kind || t.state != running || t.hurried {
			continue
		}
		began := t.latest.began.Load()
		if began == nil {
			continue // It waits in a cluster's queue.
		}
		// A larger task may take longer. A smaller one need not be quicker, since starting a script takes time too.
		expected := usualTime.Seconds() * max(1, float64(sizeOf(t.Spec))/float64(usualSize))
		if ran := time.Since(*began); ran >= leastSlow && ran.Seconds() >= slowFactor*expected {
			found = append(found, straggler{t, ran, time.Duration(expected * float64(time.Second))})
		}
	}
	if len(found) > finished.count {
		return nil // The finished ones are the odd ones, such as reducers that had no keys.
	}
	slices.SortFunc(found, func(a, b straggler) int { return cmp.Compare(b.ran, a.ran) })
	return found
}
