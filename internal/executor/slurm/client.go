package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/executor/remote"
)

// A client runs one of Slurm's commands, with more variables, and returns what it prints.
type client func(ctx context.Context, env []string, program string, args ...string) (string, error)

const commandTimeout = 3 * time.Minute

func runCommand(ctx context.Context, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(environment(), env...)
	command.Stdout, command.Stderr, command.WaitDelay = &stdout, &stderr, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not reach the scancel that it causes.
	err := command.Run()
	switch said := oneLine(stderr.String()); {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s timed out", program)
	case said != "":
		return "", errors.New(said)
	}
	return "", fmt.Errorf("%s: %w", program, err)
}

func oneLine(lines string) string { return strings.ReplaceAll(strings.TrimSpace(lines), "\n", "; ") }

// Slurm's commands have one exit status for every fault, so these go by their words.
var (
	controllerAway = regexp.MustCompile(`(?i)unable to contact|timed out|temporarily|zero bytes were|connect(ion)? (failure|refused|reset)|standby mode|(send|receive) failure`)
	tooManyJobs    = regexp.MustCompile(`MaxSubmitJob|GrpSubmitJob`)
	tooMuchMemory  = regexp.MustCompile(`(?i)memory|Max\w*Mem|node configuration is not available`)
)

// limits are what the cluster allows and has.
type limits struct {
	// arraySize is the most elements of one array, and queued the most of ours in all.
	arraySize, queued int
	// slots is how many elements could run at once.
	slots int
	// memory is the most bytes that an element can have, or 0 if that is not known.
	memory int64
}

var configSetting = regexp.MustCompile(`(?m)(^MaxArraySize|^MaxJobCount|^MaxMemPerNode|max_array_tasks) *= *(\d+)`)

func (c client) limits(ctx context.Context, options Options) (limits, error) {
	config, err := c(ctx, nil, "scontrol", "show", "config")
	if err != nil {
		return limits{}, fmt.Errorf("cannot reach Slurm: %w", err)
	}
	settings := map[string]int{"MaxArraySize": 1001, "MaxJobCount": 10000, "max_array_tasks": 1 << 30}
	for _, match := range configSetting.FindAllStringSubmatch(config, -1) {
		settings[match[1]], _ = strconv.Atoi(match[2]) // The pattern admits only digits.
	}
	l := limits{arraySize: min(settings["MaxArraySize"], settings["max_array_tasks"]), queued: max(1, settings["MaxJobCount"]/2), slots: options.Throttle}
	if l.arraySize == 0 {
		return l, errors.New("this cluster allows no job arrays (MaxArraySize is 0), which mrstream needs")
	}
	partition := options.value(option{"partition", "p"}, "SBATCH_PARTITION")
	l.memory = c.nodeMemory(ctx, partition)
	if most := int64(settings["MaxMemPerNode"]) << 20; most > 0 {
		l.memory = min(l.memory, most)
	}
	if l.slots == 0 {
		perTask, _ := strconv.Atoi(options.value(option{"cpus-per-task", "c"}, "")) // A bad one is for sbatch to refuse.
		l.slots = max(1, c.processors(ctx, partition)/max(1, perTask))
	}
	return l, nil
}

// describeNodes returns "" where Slurm won't say.
func (c client) describeNodes(ctx context.Context, partition string, args ...string) string {
	if partition != "" {
		args = append(args, "--partition="+partition)
	}
	out, _ := c(ctx, nil, "sinfo", append(args, "--noheader")...)
	return out
}

// nodeMemory returns the bytes of the largest node.
func (c client) nodeMemory(ctx context.Context, partition string) (most int64) {
	for field := range strings.FieldsSeq(c.describeNodes(ctx, partition, "--exact", "--format=%m")) {
		mebibytes, _ := strconv.ParseInt(field, 10, 64) // Other text counts as 0.
		most = max(most, mebibytes<<20)
	}
	return most
}

// prologFailed reports whether a node has been drained because its Prolog failed.
func (c client) prologFailed(ctx context.Context, node string) bool {
	return strings.Contains(c.describeNodes(ctx, "", "--all", "--nodes="+node, "--format=%E"), "Prolog")
}

// processors counts those that are up. Where Slurm won't say, it errs toward small batches.
func (c client) processors(ctx context.Context, partition string) int {
	var busy, idle int
	_, _ = fmt.Sscanf(c.describeNodes(ctx, partition, "--format=%C"), "%d/%d", &busy, &idle) // Both stay 0.
	if busy+idle == 0 {
		return 256
	}
	return busy + idle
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
		return "", fmt.Errorf("sbatch printed %q in place of a job's id; each option for it needs its value in the same word", oneLine(out))
	}
	return match[1], nil
}

// stopPatience bounds the wait for cancelled jobs, since a dead node never reports.
const stopPatience = 10 * time.Second

// cancel ends the jobs with a name, and waits a little for them to stop.
func (c client) cancel(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	if _, err := c(ctx, nil, "scancel", selection(name)...); err != nil {
		// scancel may complain of a job that ended by itself just then.
		if arrays, listErr := c.list(ctx, name); listErr != nil || !arrays.ended() {
			return err
		}
	}
	for pause := 100 * time.Millisecond; remote.Sleep(ctx, pause); pause *= 2 {
		if arrays, err := c.list(ctx, name); err != nil || arrays.ended() {
			break
		}
	}
	return nil
}
