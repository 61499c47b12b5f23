package engine

import (
	"errors"
	"fmt"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// nodesCanRead is false for a file that would have to be uploaded, which takes longer than to read it here.
func (r *run) nodesCanRead(file format.File) bool {
	return r.sharesDisk() || !stores.TraitsOf(file.Path).OnThisMachine
}

// findDamage has a cluster read files through for --skip-bad-files, and returns what is wrong with
// each. The plan rests on the answer, and the job's own work folder is not touched until the plan
// stands. So this is a job of its own, with no programs and a private folder.
func (r *run) findDamage(files []format.File) (damage []error, err error) {
	job, first := r.Job, r.Steps[0]
	job.Target, job.Ship, job.ShipPaths = commit.Target{}, nil, nil
	job.Steps = []*task.Step{{Number: 1, Input: first.Input, Limits: first.Limits, Mappers: []task.Program{{}}, Output: output.Spec{Format: output.Text}}}
	search := newRun(job, r.env)
	search.ctx, search.programs = r.ctx, newPrograms(search.Steps, nil)
	search.work, err = workdir.OpenPrivate(r.env.Store, r.privateParent())
	if err != nil {
		return nil, fmt.Errorf("--skip-bad-files needs a folder for the cluster's tasks in the current one: %w", errors.Unwrap(err))
	}
	defer func() { err = errors.Join(err, search.work.Remove()) }()
	if err := search.openExecutor(); err != nil {
		return nil, err
	}
	defer search.executor.Close()
	return search.verifyEach(files)
}

func (r *run) verifyEach(files []format.File) ([]error, error) {
	s := r.steps[0]
	share := task.Share{Memory: r.Budget.Memory, Decoder: r.Budget.Memory - s.step.LeastMemory(false), OpenFiles: s.step.LeastOpenFiles(false)}
	p := &phaseRun{Phase: s.maps(), step: s, share: share, tasks: len(files), slots: r.inFlight(1, len(files))}
	var total int64
	for _, file := range files {
		total += file.Size
	}
	r.console.beginPhase(p.Phase, total, p.tasks)
	r.console.progress.Verifying = true
	defer r.console.reportProgress()()

	damage := make([]error, len(files))
	const printedSources = 0
	err := p.execute(printedSources, attempts.Numbered(len(files), func(i int) (*attempts.Task, error) {
		spec := p.newSpec(task.Verify, i)
		spec.Splits = []format.Split{{File: files[i], Length: files[i].Size}}
		return &attempts.Task{Spec: spec, Accept: func(result task.Result) error {
			r.console.advance(files[i].Size)
			r.console.taskDone()
			if result.Damage != "" {
				damage[i] = errors.New(result.Damage)
			}
			return nil
		}}, nil
	}))
	if failed, ok := errors.AsType[*TaskError](err); ok {
		err = failed.Err
	}
	return damage, err
}
