package slurm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

// A client runs one of Slurm's commands, with more variables, and returns what it prints.
type client func(ctx context.Context, env []string, program string, args ...string) (string, error)

const commandTimeout = 3 * time.Minute

func runCommand(ctx context.Context, env []string, program string, args ...string) (string, error) {
	out, err := batch.Command{Program: program, Args: args, Env: append(environment(), env...), Timeout: commandTimeout}.Output(ctx)
	return string(out), err
}

func (c client) sinfo(ctx context.Context, partition string, args ...string) string {
	if partition != "" {
		args = append(args, "--partition="+partition)
	}
	out, _ := c(ctx, nil, "sinfo", append(args, "--noheader")...) // Every caller can do without an answer.
	return out
}

func (c client) cancelOne(ctx context.Context, id string) bool {
	_, err := c(ctx, nil, "scancel", id)
	return err == nil
}

// A status is what Slurm says of one element.
type status struct {
	state, node, reason string
	exit                syscall.WaitStatus
}

func (s status) ended() bool {
	return slices.Contains([]string{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "DEADLINE", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "LAUNCH_FAILED"}, s.state)
}

func selection(name string) []string {
	return []string{"--name=" + name, "--user=" + strconv.Itoa(os.Getuid())}
}

// A listing has statuses by array id, and then by index. The elements that were cancelled
// before they started have no entry, or share the one for noIndex.
type listing map[string]map[string]status

const noIndex = "N/A"

// list returns the jobs with a name. Unlike a list of ids, a name is no error once Slurm
// has forgotten the jobs.
func (c client) list(ctx context.Context, name string) (listing, error) {
	out, err := c(ctx, nil, "squeue", append(selection(name), "--noheader", "--all", "--array", "--states=all",
		"--Format=ArrayJobID:|,ArrayTaskID:|,State:|,exit_code:|,NodeList:|,Reason:")...)
	arrays := listing{}
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 6); len(fields) == 6 {
			if arrays[fields[0]] == nil {
				arrays[fields[0]] = map[string]status{}
			}
			arrays[fields[0]][fields[1]] = status{fields[2], fields[4], fields[5], parseExit(fields[3])}
		}
	}
	return arrays, err
}

// parseExit reads a raw wait status, or "status:signal" as Slurm prints it since 23.02.
func parseExit(field string) syscall.WaitStatus {
	var first, signal int
	if n, _ := fmt.Sscanf(field, "%d:%d", &first, &signal); n == 2 {
		return syscall.WaitStatus(first<<8 | signal)
	}
	return syscall.WaitStatus(first)
}

func (l listing) ended() bool {
	for _, elements := range l {
		for _, s := range elements {
			if !s.ended() {
				return false
			}
		}
	}
	return true
}

var jobID = regexp.MustCompile(`(?m)^(\d+)(;.*)?$`)

func (c client) submit(ctx context.Context, env, args []string) (id string, err error) {
	out, err := c(ctx, env, "sbatch", args...)
	if err != nil {
		return "", err
	}
	match := jobID.FindStringSubmatch(out)
	if match == nil {
		return "", fmt.Errorf("sbatch printed %q in place of a job's id; each option for it needs its value in the same word", batch.OneLine(out))
	}
	return match[1], nil
}
