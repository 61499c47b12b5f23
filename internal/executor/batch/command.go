package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// A Command is one call of a cluster's own client, such as sbatch or kubectl.
type Command struct {
	Program string
	Args    []string
	// Env is the whole environment, or nil for this process's.
	Env     []string
	Stdin   io.Reader
	Timeout time.Duration
	// Chatter, if set, matches what the program writes to stderr beside its error.
	Chatter *regexp.Regexp
}

// Output runs the command, and returns what it prints. The error is a [Complaint] if it timed out or said why it failed.
func (c Command) Output(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, c.Program, c.Args...)
	command.Env, command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = c.Env, c.Stdin, &stdout, &stderr, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not reach the cancellation that it causes.
	err := command.Run()
	said := stderr.String()
	if c.Chatter != nil {
		said = c.Chatter.ReplaceAllString(said, "")
	}
	switch message := OneLine(said); {
	case err == nil:
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, Complaint(c.Program + " timed out")
	case message != "":
		return nil, Complaint(message)
	}
	return nil, fmt.Errorf("%s: %w", c.Program, err)
}

// A Complaint is what a command wrote to stderr when it failed.
type Complaint string

func (c Complaint) Error() string { return string(c) }

// Said reports whether a command failed with those words.
func Said(err error, words *regexp.Regexp) bool {
	c, ok := errors.AsType[Complaint](err)
	return ok && words.MatchString(string(c))
}

// OneLine joins lines with semicolons.
func OneLine(lines string) string { return strings.ReplaceAll(strings.TrimSpace(lines), "\n", "; ") }
