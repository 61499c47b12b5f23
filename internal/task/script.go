package task

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/pipes"
)

// scriptState is shared by a mapper and its combiner, which run side by side.
type scriptState struct {
	mu      sync.Mutex
	started bool
	logFile *stores.Writer
	log     *bufio.Writer
	logErr  error

	// folder is the attempt's working folder, while it has one, and running counts the scripts in it.
	folder  string
	running int
	// keepsFolder is set where the folder lasts from one script to the next.
	keepsFolder bool
}

// run streams what feed writes through a program, into out.
func (a *attempt) run(role Role, feed func(io.Writer) error, out io.Writer) error {
	program := a.Program(role)
	if program.Select.IsSet() {
		return a.reframe(program.In, program.Out, program.Select.New().Apply, feed, out)
	}
	if !program.IsProcess() || role == Mapper && a.skipsWholeFile() {
		return feed(out)
	}
	command, err := a.command(role)
	if err != nil {
		return err
	}
	command.Dir, err = a.enterFolder()
	if err != nil {
		return err
	}
	defer a.leaveFolder()
	result, err := pipes.Run(a.ctx, command, pipes.Options{
		Feed: feed,
		Stdout: record.WriterFunc(func(p []byte) error {
			a.live.Active()
			_, err := out.Write(p)
			return printedBy(role, err)
		}),
		Stderr: a.stderr, Counter: a.count, Status: a.live.Status,
		ReportPrefix: a.Step.Scripts.ReportPrefix, ExactStatus: a.Step.Scripts.ExactStatus, IgnoreStatus: a.Step.Scripts.IgnoreStatus,
		Timeout: a.Timeout, PipeSize: a.Share.PipeSize, Guard: a.Guard,
	})
	a.account(role, result)
	if exit, ok := err.(*pipes.Error); ok { //nolint:errorlint // A wrapped one is the combiner's.
		return &ScriptError{role, exit}
	}
	if err == nil && result.Unread && role == Combiner {
		a.note(tally.UnreadInput, 1, "the combiner")
	}
	if err == nil && result.Unread && role == Mapper && !a.meansToStop() {
		a.note(tally.UnreadInput, 1, "the mapper, on "+a.Splits[0].String())
	}
	if result.Abandoned {
		a.note(tally.Abandoned, 1, "the "+string(role))
	}
	return err
}

// printedBy says whose output an error is about, if it is about that.
func printedBy(role Role, err error) error {
	if _, ok := err.(record.Fault); ok { //nolint:errorlint // A wrapped one is the combiner's.
		return fmt.Errorf("in what the %s printed, %w", role, err)
	}
	return err
}

func (a *attempt) command(role Role) (pipes.Command, error) {
	command, err := a.Program(role).Parse()
	if err != nil {
		return command, err
	}
	file, err := a.fileVariable(role)
	if err != nil {
		return command, err
	}
	command.Env = slices.Concat(a.Step.Scripts.Env, a.variables(), file)
	a.scripts.mu.Lock()
	defer a.scripts.mu.Unlock()
	if !a.scripts.started {
		a.scripts.started, err = true, a.makeSideFolder()
	}
	return command, err
}

func (a *attempt) account(role Role, result pipes.Result) {
	a.scripts.mu.Lock()
	defer a.scripts.mu.Unlock()
	a.result.PeakMemory = max(a.result.PeakMemory, result.PeakMemory)
	switch totals := &a.result.Totals; role {
	case Mapper:
		totals.MapperCPU += result.CPU
	case Combiner:
		totals.CombinerCPU += result.CPU
	case Reducer:
		totals.ReducerCPU += result.CPU
	}
}

func (a *attempt) note(kind tally.Kind, n int64, example string) {
	a.scripts.mu.Lock()
	defer a.scripts.mu.Unlock()
	a.result.Warnings.Note(kind, n, func() string { return example })
}

func (a *attempt) count(group, name string, amount int64) error {
	a.live.Active()
	a.scripts.mu.Lock()
	defer a.scripts.mu.Unlock()
	limits := a.Step.Scripts
	return a.result.Counters.Add(tally.Counter{
		Group: text.Head(group, limits.GroupLength), Name: text.Head(name, limits.NameLength), Value: amount,
	}, limits.CounterLimit)
}

func (a *attempt) stderr(line []byte) {
	a.live.Active()
	s := &a.scripts
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Logs != "" && s.log == nil && s.logErr == nil {
		path := filepath.Join(a.Logs, a.Name()+".log")
		if s.logFile, s.logErr = a.Store.Create(path); s.logErr == nil {
			s.log, a.result.Log = bufio.NewWriter(s.logFile), path
		}
	}
	if s.log != nil {
		_, _ = s.log.Write(line) // Flush reports any error.
		_ = s.log.WriteByte('\n')
	}
	if a.live.Stderr != nil {
		a.live.Stderr(line)
	}
}

func (a *attempt) closeLog() error {
	if s := &a.scripts; s.log != nil {
		return errors.Join(s.log.Flush(), s.logFile.Close())
	}
	return a.scripts.logErr
}
