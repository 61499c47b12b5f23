package pipes

import (
	"context"
	"os/exec"
	"syscall"
)

// Foreground returns the command as one shell in the caller's process group, where it can use the
// terminal. Its streams are the caller's to connect, and it is not watched as it would be by [Run].
func (c Command) Foreground(ctx context.Context) *exec.Cmd {
	path, args := c.shell(c.text)
	if c.direct {
		path, args = c.shell(`exec "$0" "$@"`)
		args = append(args, c.stages[0].words...)
	}
	cmd := exec.CommandContext(ctx, path)
	cmd.Args, cmd.Dir, cmd.Env = args, c.Dir, c.environment()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}
