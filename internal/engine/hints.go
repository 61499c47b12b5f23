package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/pipes"
)

func diskFullHint(err error, job Job, summary Summary) string {
	folder := "the work folder"
	if write, ok := errors.AsType[*fs.PathError](err); ok {
		folder = filepath.Dir(write.Path)
	}
	hint := fmt.Sprintf("; the disk that holds %s is full. Free some space", folder)
	if !strings.Contains(filepath.Base(folder), "scratch") && job.Target.Path != "" {
		hint += ", or choose an output on another disk"
	}
	hint += ", or put temporary files on another disk with --tmp-dir"
	if !job.CompressSpills && slices.ContainsFunc(job.Steps, func(step *task.Step) bool { return step.Shuffle != nil }) {
		hint += ", or shrink the sorted runs with --compress-spills"
	}
	if summary.Kept != nil && summary.Kept.Resumable {
		hint += "; then add --resume"
	}
	return hint
}

var (
	missingModule = regexp.MustCompile(`ModuleNotFoundError|ImportError|Cannot find module|Can't locate`)
	missingFile   = regexp.MustCompile(`(?i)no such file|can(no|')t open`)
)

// shippingHint advises on a script that lacked something, on a node that shares no disk.
func shippingHint(exit *pipes.Error) string {
	switch {
	case slices.ContainsFunc(exit.Stderr, missingModule.MatchString):
		return "libraries come from the image; for a module of your own, give --ship its folder, and pass on a variable such as PYTHONPATH with --env"
	case slices.ContainsFunc(exit.Stderr, missingFile.MatchString):
		return "a task has only the files that its command names; add those that the script opens with --ship PATH"
	}
	return ""
}

var grepWord = regexp.MustCompile(`(grep|\b(rg|ag|ack))($|[\s;)'"])`)

// scriptHints advises on the common ways in which a script fails.
func scriptHints(program task.Program, exit *pipes.Error, onCluster bool) (hints []string) {
	ended := func(signal syscall.Signal) bool { return exit.Signal == signal || exit.Status == 128+int(signal) }
	said := func(words string) bool {
		return slices.ContainsFunc(exit.Stderr, func(line string) bool { return strings.Contains(line, words) })
	}
	if ended(syscall.SIGKILL) && onCluster {
		hints = append(hints, "SIGKILL usually means that memory ran out; raise --task-memory, lower --split-size, or have the script hold less")
	} else if ended(syscall.SIGKILL) {
		hints = append(hints, "SIGKILL usually means that memory ran out; lower --jobs or --split-size, or have the script hold less")
	}
	if exit.OutputClosed && !said("BrokenPipeError") {
		hints = append(hints, "a later stage stopped reading, which this one takes for an error; have it let SIGPIPE end it, or have the later one read to the end")
	} else if exit.OutputClosed {
		hints = append(hints, "a later stage stopped reading, which Python takes for an error; start the script with: import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL)")
	}
	if ended(syscall.SIGPIPE) && exit.Stage == "" && exit.Signal == 0 {
		hints = append(hints, "inside a compound command, a stage that a later one cuts off (sort | head) counts as failed; make the pipeline the whole command")
	}
	if exit.Status == 1 && len(exit.Stderr) == 0 && grepWord.MatchString(cmp.Or(exit.Stage, program.Command)) {
		hints = append(hints, "grep exits with 1 when nothing matches, which is forgiven only where a real grep is itself a stage of the command's pipeline; elsewhere write: grep ... || [ $? = 1 ]")
	}
	if said("UnicodeDecodeError") {
		hints = append(hints, "the input is not in the encoding that Python expects; read sys.stdin.buffer, or add --env PYTHONIOENCODING=utf-8:surrogateescape")
	}
	return hints
}
