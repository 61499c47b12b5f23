package slurm

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/executor/remote"
)

// Options are the user's choices.
type Options struct {
	// Throttle is the most tasks that run at once, or 0 for no limit.
	Throttle int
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
	_, err := remote.FindProgram()
	return err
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

// scriptMemory is asked for beside a task's own share.
const scriptMemory = 1 << 30

// memoryRequest returns the option that asks for a task's memory, unless the user has.
func (o Options) memoryRequest(share int64) []string {
	asked := cmp.Or(
		o.value(option{name: "mem"}, "SBATCH_MEM_PER_NODE"),
		o.value(option{name: "mem-per-cpu"}, "SBATCH_MEM_PER_CPU"),
		o.value(option{name: "mem-per-gpu"}, "SBATCH_MEM_PER_GPU"),
	)
	if asked != "" {
		return nil
	}
	return []string{fmt.Sprintf("--mem=%dM", (share+scriptMemory+1<<20-1)>>20)}
}
