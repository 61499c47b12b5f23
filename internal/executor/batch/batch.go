// Package batch runs tasks on a batch system. It has all that does not depend on which one:
// packing tasks into batches, commit records, resubmission, recovery, and what a node runs.
//
// The [Cluster] decides where and when a batch runs, and says why one did not. Whether a task
// succeeded is read only from its commit record, because a cluster forgets jobs, and may
// report one as lost that goes on to finish.
package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// Traits are those of any batch system. It does its own queueing, so it gets all the tasks,
// within reason: each costs a waiting goroutine, and a chunk its disk space too.
func Traits() executor.Traits {
	return executor.Traits{Remote: true, InFlight: 16_384, ChunksInFlight: 2048}
}

type batchExecutor struct {
	executor.Config
	cluster Cluster
	system  string
	// clusterLimits is set by the first phase that reaches the cluster.
	clusterLimits *Limits
	nodes         nodeRecords
	hostMap       *hostMap
	// deliveries bounds the files that are open to show what tasks have done.
	deliveries chan struct{}
	// uploader is nil if the nodes share this machine's disk.
	uploader *uploader

	mu    sync.Mutex
	phase *phase
}

// New returns an executor for a cluster. Messages call it by the name of its system, such as "Slurm".
// The traits are its factory's: those of [Traits], with whatever else is true of the system.
func New(system string, cluster Cluster, traits executor.Traits, config executor.Config) executor.Executor {
	e := &batchExecutor{Config: config, cluster: cluster, system: system, deliveries: make(chan struct{}, 16)}
	e.nodes = nodeRecords{finished: map[string]int{}, overtaken: map[string]int{}}
	if traits.NoSharedDisk {
		e.uploader = newUploader(config.Store, config.Copies, config.Status)
	}
	return e
}

// Run waits for the attempt's commit record. Calls that come close together share an array.
func (e *batchExecutor) Run(ctx context.Context, spec task.Spec, live task.Live) (task.Result, error) {
	if err := context.Cause(ctx); err != nil {
		return task.Result{}, err
	}
	copies, err := e.uploader.copiesOf(ctx, inputsOf(spec))
	if err != nil {
		return task.Result{}, err
	}
	r := &request{ctx: ctx, numberedTask: numberedTask{Spec: spec, Copies: copies}, updates: make(chan []updateName, 1), done: make(chan struct{})}
	e.mu.Lock()
	if e.phase == nil {
		e.phase = startPhase(e, spec)
	}
	p := e.phase
	e.mu.Unlock()
	p.add(r)
	view := &viewer{folder: p.folder, request: r, live: live, executions: map[string]*execution{}}
	if err := p.await(r, view); err != nil {
		return task.Result{}, err
	}
	e.deliveries <- struct{}{}
	defer func() { <-e.deliveries }()
	fetchLog(e.Store, spec, &r.record.Result)
	if err := r.record.checkInputs(e.Store, spec); err != nil {
		return task.Result{Log: r.record.Result.Log}, err
	}
	return r.record.deliver(view)
}

// await shows a request's updates until it has a commit record.
func (p *phase) await(r *request, view *viewer) error {
	for {
		select {
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		case <-p.failed:
			return &executor.ClusterError{Err: p.failure}
		case <-r.done:
			return r.err
		case names := <-r.updates:
			p.deliveries <- struct{}{}
			view.read(names)
			<-p.deliveries
		}
	}
}

// EndPhase cancels whatever is left of a phase.
func (e *batchExecutor) EndPhase() {
	if e.phase != nil {
		e.phase.end()
		e.phase = nil
	}
}

func (e *batchExecutor) Close() {
	e.uploader.close()
	e.EndPhase()
}

func (e *batchExecutor) Recover(ctx context.Context) (finished []executor.Finished, err error) {
	phases, err := subfolders(e.Store, e.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, phase := range phases {
		if !strings.HasPrefix(phase, namePrefix) {
			continue
		}
		// This machine may not reach the cluster. What still runs does no harm, and stops once its folder is gone.
		_ = e.cluster.Cancel(ctx, phase)
		records, err := folder{e.Store, stores.Join(e.Dir, phase)}.successes()
		if err != nil {
			return nil, fmt.Errorf("cannot read what the cluster finished: %w", err)
		}
		for _, record := range records {
			finished = append(finished, executor.Finished{ID: record.ID, Fingerprint: record.Fingerprint, Result: record.Result})
		}
	}
	return finished, context.Cause(ctx)
}
