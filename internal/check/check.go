// Package check tries a job on a sample of its input. It runs the engine's own tasks, one
// stage at a time, and then again in ways that a correct job cannot tell apart.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/intercept"
	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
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
	*engine
	*report
	// unsteady holds the steps with a script whose output varies, where a difference proves nothing.
	unsteady map[*task.Step]bool
}

// Run checks a job, prints the report, and returns the number of proven faults. Its
// errors are those of [streaming.Run]; a script that fails on the sample is one.
func Run(ctx context.Context, job streaming.Job, options Options) (faults int, err error) {
	if options.Records > maxRecords {
		return 0, &streaming.SetupError{Err: fmt.Errorf("--sample can be at most %s", text.Number(maxRecords))}
	}
	folder, err := os.MkdirTemp("", "mrstream-check-")
	if err != nil {
		return 0, &streaming.SetupError{Err: fmt.Errorf("cannot store the sample: %w; set TMPDIR to a folder that you can write in", err)}
	}
	defer os.RemoveAll(folder)
	var runOptions streaming.Options
	intercept.Set(&runOptions, func(ctx context.Context, job schedule.Job, _ schedule.Env) (schedule.Summary, error) {
		c := checker{
			engine:   &engine{ctx: ctx, job: job, folder: folder, executor: executor.NewLocal(store.Store{})},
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
		return schedule.Summary{Started: started}, err
	})
	_, err = streaming.Run(ctx, job, runOptions)
	return faults, err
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
		err = &schedule.StdoutError{Err: c.writeErr}
	}
	return faults, err
}

func (c *checker) checkJob(pieces []piece) (err error) {
	var result records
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
	return c.tryOutput(result)
}

// A trial is a step's plain run on the sample, against which its other runs are measured.
type trial struct {
	step    *task.Step
	pieces  []piece
	mapped  []records // for each piece
	reduced reduction
	began   time.Time
	// stray has the skeletons of the lines of the mappers' output that have been reported as no records.
	stray map[string]bool
}

func (c *checker) checkStep(step *task.Step, pieces []piece) (records, error) {
	c.beginStep(step.Number)
	t := &trial{step: step, pieces: pieces, mapped: make([]records, len(pieces)), began: time.Now(), stray: map[string]bool{}}
	for mapper := range step.Mappers {
		if err := c.showMapper(t, mapper); err != nil {
			return nil, err
		}
	}
	err := c.showCombiner(t)
	if err != nil {
		c.checkSeparator(t, true)
		return nil, err
	}
	c.heard = remarks{}
	t.reduced, err = c.reduce(step, slices.Concat(t.mapped...))
	c.showReducer(t, err == nil)
	c.checkSeparator(t, err != nil)
	if err != nil {
		return nil, err
	}
	result := t.reduced.result()
	if step.Reducer.IsProcess() {
		c.checkPrinted(step, task.Reducer, step.Reducer, t.reduced.input(), result)
	}
	for _, check := range []func(*trial) error{c.checkRepeats, c.checkSplits, c.checkCombiner, c.checkLastGroup} {
		if err := check(t); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// showMapper runs one of a step's mappers on its pieces.
func (c *checker) showMapper(t *trial, mapper int) error {
	own := t.piecesOf(mapper)
	if len(own) == 0 {
		return nil
	}
	program := t.step.Mappers[mapper]
	if t.step.Number == 1 {
		c.showInput(t, own)
	}
	c.heard = remarks{}
	for _, i := range own {
		var err error
		if t.mapped[i], err = c.mapSkipping(t.step, &t.pieces[i]); err != nil {
			return err
		}
	}
	if !program.IsProcess() {
		return nil
	}
	read, printed := t.traffic(mapper)
	c.stage("mapper output", program.Command, len(printed), show(t.step, printed, shownLines), c.heard.stderr)
	if len(printed) == 0 && len(read) > 0 {
		c.note("the mapper printed nothing, so what follows was not tried on its records; a larger --sample may help")
	}
	for _, line := range c.checkPrinted(t.step, task.Mapper, program, read, printed) {
		t.stray[skeleton(line)] = true
	}
	return nil
}

func (c *checker) showInput(t *trial, own []int) {
	first, count := t.pieces[own[0]], 0
	names := map[string]bool{}
	for _, i := range own {
		count, names[t.pieces[i].name] = count+len(t.pieces[i].records), true
	}
	source := first.name
	if len(names) > 1 {
		source += " and " + text.Count(len(names)-1, "more file")
	}
	wire := t.step.Mappers[first.mapper].In
	lines := showPlain(wire, first.records, shownLines)
	if first.header != "" {
		lines = slices.Insert(lines, 0, showPlain(wire, records{first.header}, 1)[0]+"   (header)")
	}
	c.stage("input", source, count, lines, nil)
}

func (c *checker) showReducer(t *trial, succeeded bool) {
	if t.step.Shuffle == nil {
		return
	}
	input, result := t.reduced.input(), t.reduced.result()
	if succeeded || len(input) > 0 {
		c.stage("reducer input", text.Count(len(groups(t.step, input)), "key"), len(input), show(t.step, input, shownLines), nil)
	}
	if succeeded {
		c.stage("result", t.step.Reducer.Command, len(result), showPlain(t.step.Reducer.Out, result, shownLines), c.heard.stderr)
	}
	c.checkOddities(t.step, c.heard.oddities)
}

// piecesOf returns the indexes of a mapper's pieces.
func (t *trial) piecesOf(mapper int) (own []int) {
	for i, p := range t.pieces {
		if p.mapper == mapper {
			own = append(own, i)
		}
	}
	return own
}

// traffic returns all that a mapper read and printed.
func (t *trial) traffic(mapper int) (read, printed records) {
	for _, i := range t.piecesOf(mapper) {
		if header := t.pieces[i].header; header != "" {
			read = append(read, header)
		}
		read, printed = append(read, t.pieces[i].records...), append(printed, t.mapped[i]...)
	}
	return read, printed
}

// mapSkipping maps a piece, from which it first removes the records that --skip-bad-records would.
func (c *checker) mapSkipping(step *task.Step, p *piece) (records, error) {
	mapped, err := c.mapPiece(step, *p)
	for isScriptFailure(err) && c.skipped < c.job.SkipBad && len(p.records) > 1 {
		index, found := c.findBadRecord(step, *p)
		if !found {
			break
		}
		bad := p.part(index, index+1)
		p.remove(index)
		c.skipped++
		c.note("left out a record that fails the mapper, as --skip-bad-records would: " + showPlain(step.Mappers[p.mapper].In, bad.records, 1)[0])
		mapped, err = c.mapPiece(step, *p)
	}
	return mapped, err
}

// findBadRecord halves a piece that fails its mapper, down to a record that does so alone.
func (c *checker) findBadRecord(step *task.Step, p piece) (index int, found bool) {
	fails := func(from, to int) bool {
		_, err := c.mapPiece(step, p.part(from, to))
		return isScriptFailure(err)
	}
	for end := len(p.records); end-index > 1; {
		if middle := (index + end) / 2; fails(index, middle) {
			end = middle
		} else {
			index = middle
		}
	}
	return index, fails(index, index+1)
}

func isScriptFailure(err error) bool {
	_, ok := errors.AsType[*task.ScriptError](err)
	return ok
}
