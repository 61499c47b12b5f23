package hadoop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/stage"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/pipes"
)

// Debug runs the command of -mapdebug or -reducedebug, if that kind of task has failed.
// As in Hadoop, it gets four files: the task's stdout, stderr and log, and the job's settings.
func (c Command) Debug(ctx context.Context, cause error, out *os.File) error {
	failed, ok := errors.AsType[*engine.TaskError](cause)
	if !ok {
		return nil
	}
	words := c.mapDebug
	if failed.Spec.ID.Reduce {
		words = c.reduceDebug
	}
	if len(words) == 0 {
		return nil
	}
	folder, err := os.MkdirTemp("", "mrstream-debug-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	var stderr []string
	if _, script := failed.Script(); script != nil {
		stderr = script.Exit.Stderr
	}
	args := slices.Clone(words[1:])
	for _, file := range []struct {
		name  string
		lines []string
	}{{"stdout", nil}, {"stderr", stderr}, {"syslog", []string{failed.Error()}}, {"jobconf", c.Job.Env}} {
		path := filepath.Join(folder, file.name)
		if err := os.WriteFile(path, []byte(strings.Join(append(file.lines, ""), "\n")), 0o600); err != nil {
			return err
		}
		args = append(args, path)
	}
	command := pipes.Exec(words[0], args...)
	command.Dir, command.Env = filepath.Join(folder, "task"), c.Job.Env
	items, err := stage.Fetch(stores.Open(ctx, store.Access{}), filepath.Join(folder, "fetched"), c.shape.Ship)
	if err == nil {
		err = stage.Build(command.Dir, items, c.shape.OnlyShipped)
	}
	if err != nil {
		return err
	}
	_, err = pipes.Run(ctx, command, pipes.Options{
		Stdout: out, Stderr: func(line []byte) { fmt.Fprintln(out, text.Printable(string(line))) },
		ExactStatus: true, Timeout: c.Job.Timeout,
	})
	return err
}
