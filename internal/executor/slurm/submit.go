package slurm

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/executor/remote"
	"github.com/mrstream/mrstream/internal/task"
)

// batchScript is the same for every job: all that varies reaches it as arguments, which
// are the program, its build and the array's folder. It opens its own log because
// Slurm reads patterns into the name of one, and cannot say why it failed to open it.
const batchScript = `#!/bin/sh
test -x "$1" || exit 97
test -r "$3/$SLURM_ARRAY_TASK_ID.batch" || exit 98
unset PWD OLDPWD
exec "$1" task "$2" "$SLURMD_NODENAME" "$3/$SLURM_ARRAY_TASK_ID.batch" >"$3/$SLURM_ARRAY_TASK_ID.log" 2>&1
`

// The script's own exit statuses.
const (
	exitNoProgram = 97
	exitNoFolder  = 98
)

func (p *phase) scriptPath() string { return filepath.Join(p.folder.Path, "batch.sh") }

const (
	// Requests are gathered until none has come for gatherPause, or for gatherLimit in all.
	gatherPause = 2 * tick
	gatherLimit = time.Second
	// submitPause is the least time between two rounds of sbatch, and retryPause that after a failure.
	submitPause = time.Second
	retryPause  = 5 * time.Second
	// A limit on submitted jobs is heeded for half the phase's age, within these bounds, and then
	// tried again: the user's other jobs count toward it, and they end.
	leastHeed, mostHeed = retryPause, 10 * time.Minute
	// submitGrace lets an sbatch finish when the phase ends, or its job could arrive after the scancel.
	submitGrace = 3 * time.Second
)

// An array is one sbatch. It lists only the elements that have not ended.
type array struct {
	throttle int
	elements []*element
	// cancelledBySlurm is set once an element was cancelled before its script ran. The others may take a while to stop.
	cancelledBySlurm bool
}

// A sharedFile has been written for the specs that are like spec.
type sharedFile struct {
	spec     task.Spec
	runBytes int64
}

// mostQueued returns how many elements may be with Slurm at once.
func (p *phase) mostQueued() int {
	if time.Now().Before(p.allowedUntil) {
		return p.allowed
	}
	return p.site.queued
}

// room returns how many more elements may be submitted.
func (p *phase) room() int {
	queued, running := 0, 0
	for _, a := range p.arrays {
		queued, running = queued+len(a.elements), running+min(len(a.elements), a.throttle)
	}
	room := p.mostQueued() - queued
	switch {
	case p.config.Throttle > 0 && queued > 0:
		// An array's throttle is fixed, so a long array is made only when it can have all of it.
		return min(room, p.config.Throttle-running)
	case queued >= 2*p.site.slots:
		return 0 // The cluster has work enough, so let more requests gather.
	}
	return room
}

// submit sends the waiting requests, as far as there is room.
func (p *phase) submit() error {
	now := time.Now()
	gathering := now.Sub(p.lastArrival) < gatherPause && now.Sub(p.firstArrival) < gatherLimit
	if gathering || now.Before(p.nextSubmit) {
		return nil
	}
	for len(p.waiting) > 0 && p.ctx.Err() == nil {
		room := p.room()
		if room <= 0 {
			break
		}
		p.waiting = slices.DeleteFunc(p.waiting, func(r *request) bool { return r.settled || r.ctx.Err() != nil })
		if len(p.waiting) == 0 {
			break
		}
		shared, err := p.share(p.waiting[0].Spec)
		if err != nil {
			return err
		}
		batches, rest := p.pack(p.shared[shared], min(room, p.site.arraySize))
		dir, err := p.writeBatches(shared, batches)
		if err != nil {
			return err
		}
		if err := p.submitArray(dir, p.shared[shared].spec.Step, batches); err != nil {
			return p.refused(err, dir, len(batches))
		}
		p.waiting, p.nextSubmit = rest, time.Now().Add(submitPause)
	}
	return nil
}

// share returns the number of a spec's shared file, and writes it if it is new.
func (p *phase) share(spec task.Spec) (int, error) {
	if n := slices.IndexFunc(p.shared, func(s sharedFile) bool { return remote.Shares(s.spec, spec) }); n >= 0 {
		return n, nil
	}
	p.shared = append(p.shared, sharedFile{spec, remote.RunBytes(spec)})
	return len(p.shared) - 1, p.folder.WriteShared(len(p.shared)-1, spec, p.site.dir)
}

// pack returns up to most batches of the waiting requests that use a shared file, and the rest.
func (p *phase) pack(shared sharedFile, most int) (batches [][]*request, rest []*request) {
	var like []*request
	for _, r := range p.waiting {
		if remote.Shares(shared.spec, r.Spec) {
			like = append(like, r)
		} else {
			rest = append(rest, r)
		}
	}
	slices.SortFunc(like, func(a, b *request) int {
		return cmp.Or(a.Spec.ID.Index-b.Spec.ID.Index, a.Spec.ID.Chunk-b.Spec.ID.Chunk)
	})
	weights := make([]int64, len(like))
	for i, r := range like {
		weights[i] = remote.Weight(r.Spec, shared.runBytes)
	}
	// Slots that are taken now will be free later, so the batches are sized for all of them.
	lengths := remote.Pack(weights, min(p.site.slots, p.mostQueued()), p.longest)
	for _, n := range lengths[:min(most, len(lengths))] {
		batches, like = append(batches, like[:n:n]), like[n:]
	}
	return batches, append(rest, like...)
}

// writeBatches returns the folder of a new array.
func (p *phase) writeBatches(shared int, batches [][]*request) (string, error) {
	tasks := make([][]remote.Task, len(batches))
	for i, batch := range batches {
		for _, r := range batch {
			tasks[i] = append(tasks[i], r.Task)
		}
	}
	p.submits++
	return p.folder.WriteBatches(fmt.Sprint("array-", p.submits), shared, tasks)
}

// submitArray fails only if sbatch does.
func (p *phase) submitArray(dir string, step *task.Step, batches [][]*request) error {
	var memory int64
	for _, r := range slices.Concat(batches...) {
		memory = max(memory, r.Spec.Share.Memory)
	}
	a := &array{throttle: len(batches)}
	indexes := fmt.Sprint("--array=0-", len(batches)-1)
	if limit := p.config.Throttle; limit > 0 && limit < a.throttle {
		a.throttle, indexes = limit, fmt.Sprint(indexes, "%", limit)
	}
	// --parsable comes first, so that an option that lacks its value shows by swallowing it.
	args := slices.Concat(p.config.Sbatch, []string{
		"--parsable", indexes, "--job-name=" + p.name, "--no-requeue", "--export=ALL", "--chdir=/", "--output=/dev/null", "--error=/dev/null",
		p.scriptPath(), p.site.program.Path, p.site.program.Build, dir,
	})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(p.ctx, func() { time.AfterFunc(submitGrace, cancel) })()
	env := append(remote.Variables(step), remote.Shield(environment())...)
	request, optional := p.config.memoryRequest(memory, p.site.memory)
	if optional && p.site.memoryRefused {
		request = nil
	}
	id, err := p.slurm.submit(ctx, env, append(request, args...))
	if err != nil && optional && request != nil && tooMuchMemory.MatchString(err.Error()) {
		p.site.memoryRefused = true
		id, err = p.slurm.submit(ctx, env, args)
	}
	if err != nil {
		return err
	}
	for i, batch := range batches {
		for _, r := range batch {
			r.submitted = true
		}
		a.elements = append(a.elements, &element{id: fmt.Sprint(id, "_", i), log: filepath.Join(dir, fmt.Sprint(i, ".log")), requests: batch})
	}
	p.arrays, p.awaySince, p.warnedAway = append(p.arrays, a), time.Time{}, false
	return nil
}

// refused decides what follows when an array of some size could not be submitted.
func (p *phase) refused(err error, dir string, size int) error {
	if tooManyJobs.MatchString(err.Error()) {
		_ = p.config.Store.Remove(dir) // It goes with the phase's folder otherwise.
		now, queued := time.Now(), len(p.elements())
		if queued+size > 1 {
			p.allowed, p.allowedUntil = max(1, queued+size/2), now.Add(min(max(now.Sub(p.start)/2, leastHeed), mostHeed))
			p.nextSubmit = now.Add(submitPause)
			return nil
		}
		p.allowedUntil, p.nextSubmit = time.Time{}, now.Add(retryPause)
		p.showWait("you have as many jobs as Slurm allows")
		return p.giveUp(err)
	}
	p.strays = true // The controller may have taken the job, though its answer was lost.
	if controllerAway.MatchString(err.Error()) {
		p.nextSubmit = time.Now().Add(retryPause)
		return p.away(err)
	}
	return fmt.Errorf("the job was rejected by Slurm: %w", err)
}
