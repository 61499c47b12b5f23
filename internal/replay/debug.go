package replay

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/pipes"
)

//go:embed mrstream_breakpoint.py
var breakpointModule []byte

// Debug is Narrow, and then runs the program in the foreground on what is to blame. It reports
// whether that run failed.
func Debug(ctx context.Context, failure workdir.Failure) (failed bool, err error) {
	step := *failure.Spec.Step
	env := slices.Concat(os.Environ(), step.Scripts.Env)
	// In the search, pdb would take records for its commands.
	step.Scripts.Env = append(slices.Clone(step.Scripts.Env), "PYTHONBREAKPOINT=0")
	failure.Spec.Step = &step
	report, ran := reporter{Failure: failure, out: os.Stdout, ctx: ctx}, false
	debug := func(found *task.Finding, command pipes.Command, feed func(io.Writer) error) error {
		ran = true
		what := "that input"
		if found.To == 0 || found.Failure == nil {
			what = "the task's whole input"
		}
		if err := report.write(found); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "running the %s in the foreground, on %s\n", failure.Role, what)
		err := foreground(ctx, command, feed, env)
		if _, failed = errors.AsType[*exec.ExitError](err); failed {
			return nil
		}
		return err
	}
	result, err := runAs(ctx, task.Narrow, failure, task.Live{Debug: debug})
	if err == nil && !ran { // A combiner that no longer fails has no spill to be given.
		err = report.write(result.Finding)
	}
	return failed, err
}

// foreground runs a command with the terminal, but for its stdin. env is the one that the job gave it.
func foreground(ctx context.Context, command pipes.Command, feed func(io.Writer) error, env []string) error {
	modules, err := os.MkdirTemp("", "mrstream-debug-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(modules)
	if err := os.WriteFile(filepath.Join(modules, "mrstream_breakpoint.py"), breakpointModule, 0o600); err != nil {
		return err
	}
	command.Env = append(command.Env, pythonVariables(env, modules)...)
	cmd := command.Foreground(ctx)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	// From here on Ctrl-C and Ctrl-\ are the debugger's. Ignore ends our own watch, and Notify
	// keeps the script from inheriting that.
	signal.Ignore(syscall.SIGINT, syscall.SIGQUIT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT)
	if err := cmd.Start(); err != nil {
		return err
	}
	unfed := feed(stdin)
	stdin.Close()
	err = cmd.Wait()
	if errors.Is(unfed, syscall.EPIPE) {
		unfed = nil // It need not read everything.
	}
	return cmp.Or(context.Cause(ctx), unfed, err)
}

// pythonVariables has breakpoint() talk to the terminal, unless the user has chosen a debugger for it.
func pythonVariables(env []string, modules string) []string {
	values := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	if own := values["PYTHONBREAKPOINT"]; own != "" && own != "0" {
		return []string{"PYTHONBREAKPOINT=" + own}
	}
	if path := values["PYTHONPATH"]; path != "" {
		modules = path + ":" + modules
	}
	return []string{"PYTHONBREAKPOINT=mrstream_breakpoint.stop", "PYTHONPATH=" + modules}
}
