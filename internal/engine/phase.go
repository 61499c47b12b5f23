package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/engine/printer"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/system/interrupt"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// A phaseRun is the map, merge, reduce or write tasks of a step, under way. It connects the loop of
// attempts to the ledger, the printer and the console.
type phaseRun struct {
	ledger.Phase
	step  *stepRun
	share task.Share
	// slots is how many tasks are with the executor at once.
	slots int
	tasks int // 0 if not known beforehand
	// printer is nil unless the phase writes to stdout.
	printer *printer.Printer
	cancel  context.CancelCauseFunc
}

// execute runs the tasks that next gives. They come from so many sources, which are printed in order.
func (p *phaseRun) execute(sources int, next attempts.Source) error {
	r := p.step.run
	ctx, cancel := context.WithCancelCause(r.ctx)
	p.cancel = cancel
	defer cancel(nil)
	loop := p.loop()
	var printing sync.WaitGroup
	if p.step.prints(p.Phase) {
		p.printer = printer.New(ctx, printer.Options{
			Stdout: interrupt.Writer(ctx, r.env.Stdout), Store: r.env.Store, Folder: r.work.Scratch,
			Sources: sources, HoldBack: loop.Attempts > 1 || r.SkipBad > 0 || r.Speculate, Slots: p.slots, Fail: cancel, Filter: p.headerFilter(),
		})
		printing.Go(func() { p.failOn(bug.Catch(p.printer.Run)) })
	}
	loop.Failed = p.failOn // The printer's waits must end too.
	p.failOn(loop.Run(ctx, next))
	printing.Wait()
	r.executor.EndPhase()
	if p.printer != nil && p.printer.Printed() {
		p.step.printed = true
	}
	if p.share.Decoder > 0 {
		debug.FreeOSMemory() // The next phase has the decoders' part of the budget.
	}
	return p.explain(context.Cause(ctx))
}

func (p *phaseRun) failOn(err error) {
	if err != nil {
		p.cancel(err)
	}
}

func (p *phaseRun) loop() attempts.Loop {
	r := p.step.run
	loop := attempts.Loop{Executor: r.executor, Slots: p.slots, Attempts: r.Attempts, Skips: &p.step.skips, Speculate: r.Speculate}
	if p.Reduce {
		loop.Attempts = r.ReduceAttempts
	}
	loop.Hooks = attempts.Hooks{
		Start: p.watch,
		Retry: func(spec task.Spec, err error, number int) {
			r.console.warnf("%s: %v; starting attempt %d of %d", r.console.label(spec), err, number, loop.Attempts)
		},
		Search: func(spec task.Spec) {
			r.console.notef("%s failed; looking for the records to skip", r.console.label(spec))
		},
		Hurry: func(spec task.Spec, ran, expected time.Duration) {
			r.console.notef("%s has run for %.1f s, and others like it took %.1f s; starting a second attempt", r.console.label(spec), ran.Seconds(), expected.Seconds())
		},
	}
	return loop
}

// runAside runs a task that prepares the phase, and that users don't see as one of its own.
func (p *phaseRun) runAside(spec task.Spec) (task.Result, error) {
	r := p.step.run
	result, err := attempts.Loop{Executor: r.executor, Attempts: r.ReduceAttempts}.RunOne(r.ctx, spec, nil)
	if failure, ok := errors.AsType[*attempts.Failure](err); ok {
		err = failure.Err
	}
	return result, err
}

// watch shows an attempt on the console while it runs, and then adds it to the summary.
func (p *phaseRun) watch(spec task.Spec) (task.Live, func(attempts.Outcome)) {
	r := p.step.run
	watcher := r.console.watch(spec)
	return watcher.live(), func(outcome attempts.Outcome) {
		watcher.end(outcome.Err == nil && !outcome.Cancelled)
		r.editedScripts(programOf(spec))
		r.addAttempt(spec, outcome)
	}
}

// explain adds what only the job as a whole knows.
func (p *phaseRun) explain(err error) error {
	if failure, ok := errors.AsType[*attempts.Failure](err); ok {
		told := &TaskError{Failure: *failure, Tasks: p.tasks, OnCluster: p.step.run.isRemote(), Apart: !p.step.run.sharesDisk()}
		told.Err = p.explain(failure.Err)
		return told
	}
	if failure := task.NewFailure(err); failure != nil && failure.DecoderMemory > 0 {
		s := p.step
		return fmt.Errorf("%w; give --memory %s or more", err, text.SizeFlag(s.run.Budget.ToDecode(s.step, s.sources, failure.DecoderMemory)))
	}
	return err
}

func (p *phaseRun) newSpec(kind task.Kind, index int) task.Spec {
	r, step := p.step.run, p.step.step
	if p.Write {
		step = r.writing
	}
	return task.Spec{
		Kind: kind, Step: step, ID: task.ID{Step: p.Step, Reduce: p.Reduce, Merge: p.Merge, Write: p.Write, Index: index}, Number: index,
		Job: r.id, Share: p.share, Timeout: r.Timeout, CompressSpills: r.CompressSpills, FetchAhead: p.Reduce && r.readsOverNetwork(),
		Durable: step == r.finalStep() && !r.Target.IsFile && !r.Target.NoSync,
		Scratch: r.work.Runs, Parts: r.work.Parts, Staging: r.work.Staging, Logs: r.work.Logs, Access: r.Access,
	}
}

// newTask makes a spec a task whose result goes to the ledger. If the phase prints, it takes the
// next place of the spec's source, and waits if stdout is too far behind.
func (p *phaseRun) newTask(spec task.Spec, fingerprint ledger.Fingerprint) (*attempts.Task, error) {
	r := p.step.run
	if r.isRemote() {
		content, _ := json.Marshal(fingerprint) // Strings always encode.
		spec.Fingerprint = string(content)
	}
	id, program := spec.ID, programOf(spec)
	t := &attempts.Task{Spec: spec, Accept: func(result task.Result) error {
		r.console.taskDone()
		fingerprint = withEdits(fingerprint, r.editedScripts(program))
		return p.step.accept(ledger.Entry{ID: id, Fingerprint: fingerprint, Result: result})
	}}
	if p.printer == nil {
		return t, nil
	}
	place, err := p.printer.Enqueue(id.Index)
	t.NewOutput = func() attempts.Output { return place.NewOutput() }
	return t, err
}

// endSource says that a source has no more tasks.
func (p *phaseRun) endSource(index int) {
	if p.printer != nil {
		p.printer.EndSource(index)
	}
}

// accept enters a result, and fails the job as soon as it has more counters or files than it may.
func (s *stepRun) accept(e ledger.Entry) error {
	r := s.run
	if err := r.countCounters(e.Result.Counters); err != nil {
		return err
	}
	unsaved := s.saveIfDue(&e) // If that fails, the result may yet be kept with the rest of the work.
	e.Held = r.hasUnsaved(e.Result.Runs)
	if err := cmp.Or(r.record(e), unsaved); err != nil {
		return err
	}
	return cmp.Or(s.checkHeader(&e), r.Budget.CheckFiles(s.files.Add(int64(len(e.Result.Files)))))
}

func (r *run) countCounters(counters tally.Counters) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, counter := range counters {
		counter.Value = 0 // The sums are taken at the end of a step, when no result can be replaced.
		if err := r.counterNames.Add(counter, r.Steps[0].Scripts.CounterLimit); err != nil {
			return err
		}
	}
	return nil
}

// record adds an entry to the ledger.
func (r *run) record(e ledger.Entry) error {
	if r.resumable() {
		e.Elapsed = r.elapsedBefore + time.Since(r.summary.Start)
	}
	_, err := r.ledger.Accept(e)
	return err
}

// tellSlots says why fewer tasks run at once than the user asked for.
func (p *phaseRun) tellSlots(division plan.Division) {
	if r := p.step.run; division.Shortfall != "" && !r.toldSlots {
		r.toldSlots = true
		r.console.notef("%s%s", r.console.stepPrefix(p.Step), division.Shortfall)
	}
}
