package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

// Options are the user's choices.
type Options struct {
	// Throttle is the most tasks that run at once, or 0 for no limit.
	Throttle int
	// ScriptMemory, if set, is what a task's scripts need.
	ScriptMemory int64
	// Sbatch holds options for sbatch, each with its value in one word.
	Sbatch []string
}

// An option is one of sbatch's, with its letter if it has one.
type option struct{ name, letter string }

// reserved lists the options that mrstream sets itself or cannot work with, by why.
var reserved = []struct {
	why     string
	options []option
}{
	{"mrstream makes the arrays; limit them with --jobs", []option{{"array", "a"}}},
	{"mrstream finds its jobs by their names; try --comment", []option{{"job-name", "J"}}},
	{"tasks keep their logs in the work folder", []option{{"output", "o"}, {"error", "e"}, {"input", "i"}}},
	{"tasks run in the current folder", []option{{"chdir", "D"}}},
	{"tasks get the whole environment; add to it with --env", []option{{"export", ""}, {"export-file", ""}, {"get-user-env", ""}}},
	{"mrstream itself resubmits the tasks of a lost node", []option{{"requeue", ""}, {"no-requeue", ""}}},
	{"mrstream follows jobs of this user on this cluster only", []option{{"clusters", "M"}, {"uid", ""}}},
	{"mrstream must submit its own script and learn the job's id", []option{
		{"wrap", ""}, {"wait", "W"}, {"parsable", ""}, {"quiet", "Q"}, {"test-only", ""}, {"help", "h"}, {"usage", ""}, {"version", "V"},
	}},
}

// Check reports what is wrong before anything is touched.
func (o Options) Check() error {
	for _, word := range o.Sbatch {
		name, _, _ := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "-") || strings.Trim(name, "-") == "" || strings.HasPrefix(name, "--") && strings.Contains(name, " ") {
			return fmt.Errorf("%q is not an option for sbatch; give each with its value in one word, as in --sbatch=--qos=high", word)
		}
		for _, group := range reserved {
			for _, option := range group.options {
				if _, ok := option.valueIn(word); ok {
					return fmt.Errorf("sbatch's --%s cannot be given: %s", option.name, group.why)
				}
			}
		}
	}
	for _, program := range []string{"sbatch", "squeue", "scancel", "scontrol", "sinfo"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("--executor slurm needs %s, which is not on PATH; start the job on one of the cluster's login nodes", program)
		}
	}
	if err := checkCluster(runCommand); err != nil {
		return err
	}
	_, err := batch.FindProgram()
	return err
}

var clusterName = regexp.MustCompile(`(?m)^ClusterName *= *(\S+)`)

// checkCluster refuses to have sbatch submit where squeue and scancel don't look.
func checkCluster(slurm client) error {
	wanted := os.Getenv("SBATCH_CLUSTERS")
	if wanted == "" {
		return nil
	}
	config, _ := slurm(context.Background(), nil, "scontrol", "show", "config") // Then no name matches.
	if name := clusterName.FindStringSubmatch(config); name != nil && name[1] == wanted {
		return nil
	}
	return fmt.Errorf("SBATCH_CLUSTERS is %q, but mrstream follows jobs on this cluster only; unset it, or start the job on that cluster's login node", wanted)
}

// valueIn reads a word as sbatch does: a name may be cut short, and a letter may come
// after those that take no value.
func (o option) valueIn(word string) (string, bool) {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		name, value, _ := strings.Cut(long, "=")
		return value, strings.HasPrefix(o.name, name)
	}
	value, ok := strings.CutPrefix(strings.TrimLeft(word, "-HkOsv"), o.letter)
	return value, ok && o.letter != ""
}

// value returns what the user has chosen, in an option or in one of sbatch's variables.
func (o Options) value(wanted option, variable string) string {
	for _, word := range slices.Backward(o.Sbatch) {
		if value, ok := wanted.valueIn(word); ok {
			return value
		}
	}
	return os.Getenv(variable)
}

// placement returns the options that choose an array's nodes. They never widen the user's own choice.
func (o Options) placement(array batch.Array) []string {
	switch {
	case o.value(option{"nodelist", "w"}, "") != "" || o.value(option{"nodefile", "F"}, "") != "":
		return nil
	case array.Node != "":
		return []string{"--nodelist=" + array.Node}
	case len(array.Avoid) > 0:
		excluded := strings.Join(append([]string{o.value(option{"exclude", "x"}, "")}, array.Avoid...), ",")
		return []string{"--exclude=" + strings.TrimPrefix(excluded, ",")}
	}
	return nil
}

const (
	// scriptMemory is asked for beside a task's own budget, unless the user has said what scripts need.
	scriptMemory = 1 << 30
	// defaultBudget is a task's budget if the user gives no --memory.
	defaultBudget = 1 << 30
	// unconfiguredMemory is what Slurm says of a node that has no RealMemory.
	unconfiguredMemory = 1 << 20
)

// memoryRequest returns the option that asks for a task's memory, unless the user has. It is
// optional, and no more than a node has, except where the user's --memory fits on no node, or
// --task-memory has said what it takes.
func (o Options) memoryRequest(budget, nodeMemory int64) (request []string, optional bool) {
	asked := cmp.Or(
		o.value(option{name: "mem"}, "SBATCH_MEM_PER_NODE"),
		o.value(option{name: "mem-per-cpu"}, "SBATCH_MEM_PER_CPU"),
		o.value(option{name: "mem-per-gpu"}, "SBATCH_MEM_PER_GPU"),
	)
	if asked != "" || nodeMemory == unconfiguredMemory {
		return nil, false
	}
	bytes := budget + cmp.Or(o.ScriptMemory, scriptMemory)
	optional = o.ScriptMemory == 0 && budget <= max(nodeMemory, defaultBudget)
	if optional && nodeMemory > 0 {
		bytes = min(bytes, nodeMemory)
	}
	return []string{fmt.Sprintf("--mem=%dM", (bytes+1<<20-1)>>20)}, optional
}
