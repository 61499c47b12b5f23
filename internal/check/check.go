// Package check tries a job on a sample of its input. It runs the engine's own tasks, one
// stage at a time, and then again in ways that a correct job cannot tell apart.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/printer"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// The bounds of Options.Records.
const (
	DefaultRecords = 1000
	maxRecords     = 1_000_000
)

// Options say how much to sample, and where the report goes.
type Options struct {
	// Records is the size of each mapper's sample.
	Records int
	// Quiet leaves out all but the findings.
	Quiet  bool
	Stdin  io.Reader
	Stdout io.Writer
}

type checker struct {
	*runner
	*report
	// unsteady holds the steps with a script whose output varies, where a difference proves nothing.
	unsteady map[*task.Step]bool
	// partial is set unless the sample is all of the input.
	partial bool
}

// Run checks a job, prints the report, and returns the number of proven faults. Its
// errors are those of [engine.Run]; a script that fails on the sample is one.
func Run(ctx context.Context, job engine.Job, options Options) (faults int, err error) {
	if options.Records > maxRecords {
		return 0, &engine.SetupError{Err: fmt.Errorf("--sample can be at most %s", text.Number(maxRecords))}
	}
	folder, err := os.MkdirTemp("", "mrstream-check-")
	if err != nil {
		return 0, &engine.SetupError{Err: fmt.Errorf("cannot store the sample: %w; set TMPDIR to a folder that you can write in", err)}
	}
	defer os.RemoveAll(folder)
	files := stores.Open(ctx, job.Access)
	job = job.WithOwnSteps()
	c := checker{
		runner:   &runner{ctx: ctx, job: job, folder: folder, stores: files, executor: executor.NewLocal(files), headers: map[int]fields.Header{}},
		report:   &report{out: options.Stdout, quiet: options.Quiet, steps: len(job.Steps)},
		unsteady: map[*task.Step]bool{},
	}
	defer c.executor.Close()
	pieces, err := c.sample(options)
	started := err == nil
	if started {
		err = c.checkJob(pieces)
	}
	faults, err = c.end(err)
	return faults, engine.Explain(ctx, err, job, engine.Summary{Started: started})
}

// end prints the findings of a check that has ended with err.
func (c *checker) end(err error) (faults int, _ error) {
	if cause := context.Cause(c.ctx); cause != nil {
		return 0, cause
	}
	if errors.Is(err, errFlood) {
		c.add(finding{
			title:    "a script printed too much for the rest of the job to be checked",
			evidence: []row{{"output", []string{fmt.Sprintf("over %s, for a sample of %s", text.Size(c.outputLimit()), text.Size(c.sampleBytes))}}},
			fix:      "see that the script ends when its input does; if it does, give a smaller --sample",
		})
		err = nil
	}
	faults = c.conclude(err == nil)
	if err == nil && c.writeErr != nil {
		err = &printer.StdoutError{Err: c.writeErr}
	}
	return faults, err
}

func (c *checker) checkJob(pieces []piece) (err error) {
	var result reduction
	for i, step := range c.job.Steps {
		if i > 0 {
			if pieces, err = c.handOver(c.job.Steps[i-1], result); err != nil {
				return err
			}
		}
		if result, err = c.checkStep(step, pieces); err != nil {
			return err
		}
	}
	c.heard = remarks{}
	err = c.tryOutput(result)
	c.checkFields(c.heard.fields)
	return err
}
