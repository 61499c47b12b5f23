package slurm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/bug"
	"github.com/mrstream/mrstream/internal/executor/remote"
	"github.com/mrstream/mrstream/internal/task"
)

const namePrefix = "mrstream-"

// A request is one call of Run. The phase's goroutine owns it until done is closed.
type request struct {
	remote.Task
	ctx context.Context
	// losses counts the nodes that were lost under it.
	losses int
	// resubmitted is set if an earlier execution may yet commit.
	submitted, resubmitted bool

	settled bool
	record  *remote.Record
	err     error
	done    chan struct{}
}

func (r *request) settle(record *remote.Record, err error) {
	if !r.settled {
		r.settled, r.record, r.err = true, record, err
		close(r.done)
	}
}

// A site is what stays the same from phase to phase.
type site struct {
	limits
	program remote.Program
	dir     string
	// memoryRefused is set once sbatch has refused the memory that mrstream chose.
	memoryRefused bool
}

// A phase has one goroutine, which submits requests and follows them. Its name is that
// of its folder and of all its arrays.
type phase struct {
	*Executor
	name    string
	folder  remote.Folder
	ctx     context.Context
	stop    context.CancelFunc
	stopped chan struct{}

	inboxMu sync.Mutex
	inbox   []*request

	start    time.Time
	numbered int
	waiting  []*request
	arrays   []*array
	shared   []sharedFile
	submits  int
	// longest is the most tasks for one element, as far as the time limit has shown.
	longest int
	// strays is set if Slurm may have elements that arrays does not list.
	strays bool
	// failure fails every request, once failed is closed.
	failure error
	failed  chan struct{}
	// allowed is how many elements a limit on submitted jobs seems to allow, until allowedUntil.
	allowed      int
	allowedUntil time.Time

	firstArrival, lastArrival         time.Time
	nextSubmit, nextCollect, nextPoll time.Time
	awaySince                         time.Time
	warnedAway                        bool
	waitReason                        string
	told                              map[string]bool
}

func startPhase(e *Executor, id task.ID) *phase {
	name := fmt.Sprintf("%s%s%d-%s", namePrefix, id.Phase(), id.Step, strings.ToLower(rand.Text()[:10]))
	p := &phase{
		Executor: e, name: name, folder: remote.Folder{Store: e.config.Store, Path: filepath.Join(e.config.Dir, name)},
		stopped: make(chan struct{}), failed: make(chan struct{}), start: time.Now(), longest: math.MaxInt, told: map[string]bool{},
	}
	p.nextPoll = p.start.Add(leastPoll)
	p.ctx, p.stop = context.WithCancel(context.Background())
	go p.run()
	return p
}

func (p *phase) add(r *request) {
	p.inboxMu.Lock()
	defer p.inboxMu.Unlock()
	p.inbox = append(p.inbox, r)
}

// tick is how often the goroutine looks at its clock and its inbox.
const tick = 25 * time.Millisecond

func (p *phase) run() {
	defer close(p.stopped)
	if err := bug.Catch(p.work); err != nil {
		_, panicked := errors.AsType[*bug.Error](err)
		p.failure, p.strays = err, p.strays || panicked
		close(p.failed)
	}
}

func (p *phase) work() error {
	if err := p.prepare(); err != nil {
		return err
	}
	for remote.Sleep(p.ctx, tick) {
		p.receive()
		if err := p.follow(); err != nil {
			return err
		}
		if err := p.submit(); err != nil {
			return err
		}
	}
	return nil
}

func (p *phase) prepare() (err error) {
	if p.site == nil {
		s := new(site)
		if s.program, err = p.findProgram(); err != nil {
			return err
		}
		if s.dir, err = os.Getwd(); err != nil {
			return err
		}
		if s.limits, err = p.slurm.limits(p.ctx, p.config.Options); err != nil {
			return err
		}
		_ = p.config.Store.Remove(p.config.Dir) // What an earlier submitter left is only clutter.
		p.site = s
	}
	if err := p.config.Store.MkdirAll(p.folder.Path); err != nil {
		return err
	}
	return p.config.Store.WriteFile(p.scriptPath(), []byte(batchScript))
}

func (p *phase) receive() {
	p.inboxMu.Lock()
	arrived := p.inbox
	p.inbox = nil
	p.inboxMu.Unlock()
	for _, r := range arrived {
		r.Number = p.numbered
		p.numbered++
	}
	p.enqueue(arrived)
}

func (p *phase) enqueue(requests []*request) {
	if len(requests) == 0 {
		return
	}
	if p.lastArrival = time.Now(); len(p.waiting) == 0 {
		p.firstArrival = p.lastArrival
	}
	p.waiting = append(p.waiting, requests...)
}

func (p *phase) unsettled() []*request {
	requests := slices.Clone(p.waiting)
	for _, e := range p.elements() {
		requests = append(requests, e.unsettled()...)
	}
	return requests
}

// end leaves the folder only if its jobs may still be there, for Harvest to cancel.
func (p *phase) end() {
	p.stop()
	<-p.stopped
	p.showWait("")
	if p.strays || len(p.arrays) > 0 {
		if err := p.slurm.cancel(context.Background(), p.name); err != nil {
			p.config.Warn(fmt.Sprintf("could not cancel the Slurm jobs (%v); try: scancel --name=%s", err, p.name))
			return
		}
	}
	_ = p.config.Store.Remove(p.folder.Path) // The work folder is removed later.
}
