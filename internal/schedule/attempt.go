package schedule

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/codec"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

// A Failure is the task that failed a job.
type Failure struct {
	Spec task.Spec
	// Tasks is how many its phase has, or 0 if that was not known yet.
	Tasks    int
	Attempts int
	Err      error
	// NotSkipped says why leaving out bad records did not help.
	NotSkipped error
	// Log and Replay are the file with the task's stderr and the folder to replay, if there are any.
	Log, Replay string
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// runTask runs attempts of a task until one succeeds, and enters that one in the ledger.
func (p *phase) runTask(spec task.Spec, print fingerprint, turn *turn) error {
	defer turn.release()
	if p.Cluster != nil {
		spec.Ticket = print.ticket()
	}
	for left := p.attempts; ; spec.Attempt++ {
		result, err := p.attempt(spec, turn)
		if err == nil {
			p.console.taskDone()
			if err := p.ledger.add(entry{ID: spec.ID, Print: print, Result: result}); err != nil {
				return err
			}
			return turn.finish()
		}
		if cause := context.Cause(p.ctx); cause != nil {
			return cause
		}
		failure := &Failure{Spec: spec, Tasks: p.tasks, Attempts: spec.Attempt + 1, Err: p.explain(err), Log: result.Log}
		script, _ := errors.AsType[*task.ScriptError](err)
		switch left--; {
		case left > 0 && worthRepeating(err):
			p.console.warnf("%s: %v; starting attempt %d of %d", p.console.label(spec), err, p.attempts-left+1, p.attempts)
		case p.SkipBad == 0 || script == nil || script.Role != task.Mapper:
			return failure
		case spec.Skip != nil:
			failure.NotSkipped = fmt.Errorf("it still fails without the %s found", text.Count(len(spec.Skip), "bad record"))
			return failure
		default:
			if spec.Skip, failure.NotSkipped = p.isolate(spec); failure.NotSkipped != nil {
				return failure
			}
			left = p.attempts
		}
		if err := turn.discard(); err != nil {
			return err
		}
	}
}

func (p *phase) attempt(spec task.Spec, turn *turn) (task.Result, error) {
	var progress atomic.Int64
	label := p.console.label(spec)
	live := task.Live{
		Stderr:   func(line []byte) { p.console.stderr(label, line, p.work) },
		Status:   p.console.setStatus,
		Progress: func(bytes int64) { progress.Add(bytes); p.console.advance(bytes) },
	}
	if turn != nil {
		live.Stdout = turn
	}
	result, err := p.executor.Run(p.ctx, spec, live)
	if err != nil {
		p.console.advance(-progress.Load())
	}
	end := time.Since(p.summary.Start)
	attempt := Attempt{
		Step: spec.ID.Step, Task: spec.Number, Number: spec.Attempt, Reduce: spec.ID.Reduce, Input: spec.DescribeInput(),
		Start: end - result.Elapsed, End: end, Totals: result.Totals, PeakMemory: result.PeakMemory,
		Err: err, Cancelled: err != nil && p.ctx.Err() != nil,
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.summary.Attempts = append(p.summary.Attempts, attempt)
	return result, err
}

// worthRepeating is false where another attempt would meet the same fault.
func worthRepeating(err error) bool {
	_, badInput := errors.AsType[*format.InputError](err)
	_, fromSystem := errors.AsType[*fs.PathError](err)
	_, tooLong := errors.AsType[*record.TooLongError](err)
	return (!badInput || fromSystem) && !tooLong && !IsDiskFull(err) && !errors.Is(err, sortspill.ErrDamaged)
}

// IsDiskFull reports whether a write failed for want of space.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// explain adds what only the job as a whole knows.
func (p *phase) explain(err error) error {
	if short, ok := errors.AsType[*codec.MemoryError](err); ok {
		return fmt.Errorf("%w; give --memory %s or more", err, text.SizeFlag(p.Budget.ToDecode(p.step, p.sources, short.Need)))
	}
	return err
}

// isolate finds a task's bad records, and counts them against the job's allowance.
func (p *phase) isolate(spec task.Spec) ([]task.BadRecord, error) {
	tooMany := fmt.Errorf("the job has more than %s; raise --skip-bad-records, or mend the mapper", text.Count(p.SkipBad, "bad record"))
	if spec.Isolate = p.SkipBad - p.countSkipped(0); spec.Isolate <= 0 {
		return nil, tooMany
	}
	p.console.notef("%s failed; looking for the records to skip", p.console.label(spec))
	result, err := p.executor.Run(p.ctx, spec, task.Live{})
	if errors.Is(err, task.ErrTooManyBad) || p.countSkipped(len(result.Skipped)) > p.SkipBad {
		return nil, tooMany
	}
	return result.Skipped, err
}

func (r *run) countSkipped(more int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skipped += more
	return r.skipped
}

// resolve finds the lines of a step's bad records, for the list of them.
func (s *stepRun) resolve(bad []task.BadRecord) error {
	places := make([]format.Place, len(bad))
	for i := range bad {
		places[i] = bad[i].Place
	}
	reader := s.reader(s.step)
	reader.Memory = s.Budget.Memory
	if err := reader.Resolve(places); err != nil {
		return err
	}
	for i, record := range bad {
		record.Place = places[i]
		s.bad = append(s.bad, record)
	}
	s.summary.Skipped = len(s.bad)
	return nil
}
