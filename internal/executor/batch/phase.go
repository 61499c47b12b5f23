package batch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
)

const namePrefix = "mrstream-"

// A request is one call of Run. The phase's goroutine owns it until done is closed.
type request struct {
	numberedTask
	ctx context.Context
	// losses counts the elements that were lost while they ran it.
	losses int
	// resubmitted is set if an earlier execution may yet commit, and stopping once nodes have been told to drop it.
	submitted, resubmitted, stopping bool
	// home is the node that it waits for, if any. recalled is set once it was taken back from an element.
	home     string
	recalled bool
	// rival is the attempt at the same task that this one is to overtake, and challenged is set on that one.
	rival      *request
	challenged bool

	// updates goes to the goroutine of Run, which reads them and sets runsOn.
	updates chan []updateName
	runsOn  atomic.Pointer[string]

	finished bool
	record   *commitRecord
	err      error
	done     chan struct{}
}

func (r *request) finish(record *commitRecord, err error) {
	if !r.finished {
		r.finished, r.record, r.err = true, record, err
		close(r.done)
	}
}

// node returns where the request was last seen running, or "".
func (r *request) node() string {
	if node := r.runsOn.Load(); node != nil {
		return *node
	}
	return ""
}

// needless reports whether there is no point in submitting the request.
func (r *request) needless() bool { return r.finished || r.ctx.Err() != nil }

// A phase has one goroutine, which submits requests and follows them. Its name is that
// of its folder and of all its arrays.
type phase struct {
	*batchExecutor
	name    string
	folder  folder
	start   time.Time
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// limits are the cluster's, but for a step that has its own number of jobs.
	limits   Limits
	stepJobs int
	// failure fails every request, once failed is closed.
	failure error
	failed  chan struct{}

	inboxMu  sync.Mutex
	inbox    []*request
	numbered int

	waiting []*request
	arrays  []*array
	shared  []sharedFile
	submits int
	homes   homes
	// longest is the most tasks for one element, as far as the time limit has shown.
	longest int
	// quota is how many elements the cluster seems to allow, and holds until quotaUntil.
	quota int
	// untracked is set if the cluster may have elements that arrays does not list.
	untracked bool
	// anywhere is set once the cluster has refused an array that avoided some nodes.
	anywhere bool

	firstArrival, lastArrival                     time.Time
	nextSubmit, nextCollect, nextPoll, quotaUntil time.Time
	refusingSince                                 time.Time
	warned                                        bool
	waitReason                                    string
	notedReasons                                  map[string]bool
}

func startPhase(e *batchExecutor, first task.Spec) *phase {
	id := first.ID
	name := fmt.Sprintf("%s%s%d-%s", namePrefix, id.Phase(), id.Step, strings.ToLower(rand.Text()[:10]))
	p := &phase{
		batchExecutor: e, name: name, folder: folder{e.Store, stores.Join(e.Dir, name)}, start: time.Now(),
		failed: make(chan struct{}), longest: math.MaxInt, nextPoll: time.Now().Add(leastPoll), notedReasons: map[string]bool{}, homes: newHomes(),
	}
	if !id.Write {
		p.stepJobs = first.Step.Jobs
	}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.running.Go(func() {
		if err := bug.Catch(p.run); err != nil {
			_, panicked := errors.AsType[*bug.Error](err)
			p.failure, p.untracked = err, p.untracked || panicked
			close(p.failed)
		}
	})
	return p
}

func (p *phase) add(r *request) {
	p.inboxMu.Lock()
	defer p.inboxMu.Unlock()
	r.Number = p.numbered
	p.numbered++
	p.inbox = append(p.inbox, r)
}

// tick is how often the goroutine looks at its clock and its inbox.
const tick = 25 * time.Millisecond

func (p *phase) run() error {
	if p.clusterLimits == nil {
		limits, err := p.cluster.Limits(p.ctx)
		if err != nil {
			return err
		}
		p.clusterLimits = &limits
		_ = p.Store.RemoveFolder(p.Dir) // What an earlier submitter left is only clutter.
	}
	p.limits = *p.clusterLimits
	if p.stepJobs > 0 {
		p.limits.Slots, p.limits.Throttle = p.stepJobs, p.stepJobs
	}
	if err := p.Store.MkdirAll(p.folder.path); err != nil {
		return err
	}
	for Sleep(p.ctx, tick) {
		if err := p.admit(); err != nil {
			return err
		}
		if err := p.follow(); err != nil {
			return err
		}
		if err := p.submit(); err != nil {
			return err
		}
	}
	return nil
}

// admit takes in the requests that have arrived.
func (p *phase) admit() error {
	p.inboxMu.Lock()
	arrived := p.inbox
	p.inbox = nil
	p.inboxMu.Unlock()
	for _, r := range arrived {
		p.chooseHome(r)
		if err := p.meetRival(r); err != nil {
			return err
		}
	}
	p.enqueue(arrived)
	return nil
}

func (p *phase) enqueue(requests []*request) {
	if len(requests) == 0 {
		return
	}
	p.lastArrival = time.Now()
	if len(p.waiting) == 0 {
		p.firstArrival = p.lastArrival
	}
	p.waiting = append(p.waiting, requests...)
}

// end keeps the folder only if its arrays may still be there, so that Recover can cancel them.
func (p *phase) end() {
	p.stop()
	p.running.Wait()
	p.showWait(Status{})
	if p.untracked || len(p.arrays) > 0 || p.limits.Lingers {
		if err := p.cluster.Cancel(context.Background(), p.name); err != nil {
			p.Warn(err.Error())
			return
		}
	}
	_ = p.Store.RemoveFolder(p.folder.path) // The work folder is removed later.
}
