// Package slurm is a [batch.Cluster] made of Slurm's commands. It submits job arrays, and
// says what their states mean.
package slurm

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/batch"
)

// Traits and Open make Options an [executor.Factory].
func (Options) Traits() executor.Traits { return batch.Traits() }

// Open runs none of Slurm's commands yet, so it works on any machine.
func (o Options) Open(config executor.Config) executor.Executor {
	c := &cluster{options: o, config: config, slurm: runCommand, findProgram: sync.OnceValues(batch.FindProgram), elements: map[string]*element{}}
	return batch.New("Slurm", c, o.Traits(), config)
}

type cluster struct {
	options     Options
	config      executor.Config
	slurm       client
	findProgram func() (batch.Program, error)
	// nodeMemory is the most bytes that an element can have, or 0 if that is not known.
	nodeMemory int64
	// memoryRefused is set once sbatch has refused the memory that mrstream chose.
	memoryRefused bool
	elements      map[string]*element
}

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
const exitNoProgram, exitNoFolder = 97, 98

// Slurm's commands have one exit status for every fault, so these go by their words.
var (
	unreachable   = regexp.MustCompile(`(?i)unable to contact|timed out|temporarily|zero bytes were|connect(ion)? (failure|refused|reset)|standby mode|(send|receive) failure`)
	tooManyJobs   = regexp.MustCompile(`MaxSubmitJob|GrpSubmitJob`)
	tooMuchMemory = regexp.MustCompile(`(?i)memory|Max\w*Mem|node configuration is not available`)
)

func (c *cluster) Submit(ctx context.Context, array batch.Array) (ids []string, err error) {
	program, err := c.findProgram()
	if err != nil {
		return nil, err
	}
	script := filepath.Join(array.Dir, "batch.sh")
	if err := c.config.Store.WriteFile(script, []byte(batchScript)); err != nil {
		return nil, err
	}
	indexes := fmt.Sprint("--array=0-", array.Size-1)
	if array.Throttle < array.Size {
		indexes = fmt.Sprint(indexes, "%", array.Throttle)
	}
	placement := c.options.placement(array)
	// --parsable comes first, so that an option that lacks its value shows by swallowing it.
	args := slices.Concat(c.options.Sbatch, []string{
		"--parsable", indexes, "--job-name=" + array.Name, "--no-requeue", "--export=ALL", "--chdir=/", "--output=/dev/null", "--error=/dev/null",
	}, placement, []string{script, program.Path, program.Build, array.Dir})
	env := append(array.Env, batch.Shield(environment())...)
	memory, optional := c.options.memoryRequest(array.Memory, c.nodeMemory)
	if optional && c.memoryRefused {
		memory = nil
	}
	id, err := c.slurm.submit(ctx, env, append(memory, args...))
	if err != nil && optional && memory != nil && placement == nil && batch.Said(err, tooMuchMemory) {
		c.memoryRefused = true
		id, err = c.slurm.submit(ctx, env, args)
	}
	switch {
	case err == nil:
	case batch.Said(err, tooManyJobs):
		return nil, batch.QuotaError{Err: err}
	case batch.Said(err, unreachable):
		return nil, batch.UnreachableError{Err: err}
	default:
		return nil, fmt.Errorf("the job was rejected by Slurm: %w", err)
	}
	job := &arrayJob{id: id, dir: array.Dir, program: program.Path}
	for i := range array.Size {
		ids = append(ids, fmt.Sprint(id, "_", i))
		c.elements[ids[i]] = &element{job: job, index: fmt.Sprint(i)}
	}
	return ids, nil
}

// stopPatience bounds the wait for cancelled jobs, since a dead node never reports.
const stopPatience = 10 * time.Second

// Cancel waits a little for the jobs to stop.
func (c *cluster) Cancel(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	if _, err := c.slurm(ctx, nil, "scancel", selection(name)...); err != nil {
		// scancel may complain of a job that ended by itself just then.
		if jobs, listErr := c.slurm.list(ctx, name); listErr != nil || !jobs.ended() {
			return fmt.Errorf("could not cancel the Slurm jobs (%w); try: scancel --name=%s", err, name)
		}
	}
	for pause := 100 * time.Millisecond; batch.Sleep(ctx, pause); pause *= 2 {
		if jobs, err := c.slurm.list(ctx, name); err != nil || jobs.ended() {
			break
		}
	}
	return nil
}
