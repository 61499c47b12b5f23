package compile

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
)

const (
	defaultMaxRecord = 64 << 20
	// A run gives a block's length 31 bits, for a record and a key that may be twice as long.
	largestMaxRecord = 512 << 20
	// MaxReducers is the most partitions that a step can have.
	MaxReducers       = 10_000
	maxCounters       = 1000
	maxCounterName    = 200
	defaultTaskMemory = 1 << 30
	// nodeOpenFiles is the least limit that is usual; a node's own is not known in time.
	nodeOpenFiles = 1024
	maxVariable   = 128<<10 - 1
)

// Compile returns the job for the engine. It may look at the first input, to know what a field's name means.
func (j Job) Compile(ctx context.Context) (engine.Job, error) {
	job, err := j.Settings()
	job.Notes = append(j.notes(), job.Notes...)
	if err == nil {
		j, err = j.withFileFormat()
	}
	if err == nil {
		j = j.withParquetDefaults()
		job.Input, err = j.request()
	}
	var parsed []*parsedStep
	if err == nil {
		parsed, err = j.parseSteps(j.inputSyntax(ctx, job.Input))
	}
	if err == nil {
		job.Warnings = numbersSortedAsText(parsed)
		job.Steps, err = j.compileSteps(parsed, &job.Input, j.passesParquet(ctx, job.Input), !job.Executor.Traits().NoSharedDisk)
	}
	if err == nil {
		err = j.compileNames(&job)
	}
	return job, err
}

// Settings returns a job for the engine that lacks only its input and steps, for a front end
// that has its own way to describe those.
func (j Job) Settings() (engine.Job, error) {
	if err := cmp.Or(j.validate(), j.validateRecut(), j.validateShip()); err != nil {
		return engine.Job{}, err
	}
	job := engine.Job{
		Target: commit.Target{Overwrite: j.Overwrite, NoSync: j.NoSync, IsFile: j.OutputFile != ""},
		Budget: plan.Budget{
			Jobs:      cmp.Or(j.Jobs, plan.Cores),
			JobsGiven: j.Jobs > 0,
			Memory:    j.Memory,
			OpenFiles: openFileLimit(),
			Processes: processLimit(),
		},
		TmpDir: j.TmpDir, Access: j.access(), CompressSpills: j.CompressSpills, Cache: j.Cache, Depends: j.Depends, ShipPaths: j.Ship,
		Attempts: max(j.Attempts, 1), Timeout: j.Timeout, Speculate: j.Speculate, SkipBad: j.SkipBadRecords, Resume: j.Resume, Restart: j.Restart,
	}
	job.ReduceAttempts = job.Attempts
	if j.Memory == 0 {
		// Scripts and the page cache need the rest.
		job.Budget.Memory = max(memory.Available()/4, 16<<20)
	}
	err := j.compileExecutor(&job)
	if err != nil {
		return job, err
	}
	if j.Destination() != "" {
		if job.Target.Path, err = commit.Resolve(j.Destination()); err != nil {
			return job, fmt.Errorf("cannot use output %s: %w", j.Destination(), err)
		}
	}
	return job, nil
}

func (j Job) access() store.Access {
	access := store.Access{Unsigned: j.NoSignRequest, RequesterPays: j.RequestPayer}
	if j.NoSignRequest {
		access.Own = []string{j.Destination(), j.TmpDir}
	}
	return access
}

func (j Job) steps() []Step {
	if len(j.Steps) == 0 {
		return []Step{{}}
	}
	return j.Steps
}

// NewStep returns a step with what all the steps of the job have in common.
func (j Job) NewStep(number int) *task.Step {
	return &task.Step{
		Number:  number,
		Limits:  record.Limits{Max: int(cmp.Or(j.MaxRecord, defaultMaxRecord)), Skip: j.SkipLongRecords},
		Scripts: task.Scripts{Env: j.Env, CounterLimit: maxCounters, GroupLength: maxCounterName, NameLength: maxCounterName},
	}
}

func openFileLimit() int {
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // Fails only for a bad argument.
	return int(min(limit.Cur, 1<<16))
}

// processLimit returns ulimit -u, or 0 for root, whom it doesn't bind.
func processLimit() int {
	var limit unix.Rlimit
	if unix.Getuid() != 0 {
		_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit) // Fails only for a bad argument.
	}
	return int(min(limit.Cur, 1<<30))
}
