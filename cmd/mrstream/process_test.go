package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// watchDescendants writes family.sh, whose processes all hold a FIFO open. The function
// that it returns waits until they have all let go.
func (f jobFolder) watchDescendants() (awaitGone func()) {
	f.must(syscall.Mkfifo(f.path("alive"), 0o666))
	fifo, err := syscall.Open(f.path("alive"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	f.must(err)
	f.Cleanup(func() { syscall.Close(fifo) })
	escape := ""
	if runtime.GOOS == "linux" {
		escape = "setsid" // Only there can a process be followed out of its group.
	}
	f.write("family.sh", `exec 3>alive; trap '' INT TERM HUP
sleep 100 >/dev/null 2>&1 &
`+escape+` sh -c 'touch ready; exec sleep 100' >/dev/null 2>&1 &
until [ -e ready ]; do sleep 0.01; done
eval "$1"`)
	return func() {
		f.Helper()
		f.await("the scripts to end", func() bool {
			n, err := syscall.Read(fifo, make([]byte, 1))
			return n == 0 && err == nil
		})
	}
}

func TestSignalsLeaveNoProcess(t *testing.T) {
	for sig, name := range map[syscall.Signal]string{syscall.SIGINT: "SIGINT", syscall.SIGQUIT: "SIGQUIT", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP", syscall.SIGKILL: "SIGKILL"} {
		for _, role := range []string{"-m", "-r"} {
			t.Run(name+role, func(t *testing.T) {
				t.Parallel()
				if sig == syscall.SIGHUP && signal.Ignored(sig) {
					t.Skip("under nohup")
				}
				f := newJobFolder(t)
				f.write("in", "a\n")
				awaitGone := f.watchDescendants()
				job := f.start("in", role, "sh family.sh wait | cat", "-o", "out")
				f.await("the script", func() bool { return f.exists("ready") })
				f.must(job.Process.Signal(sig))
				if sig == syscall.SIGKILL {
					f.expect(job, -1, "")
				} else {
					f.expect(job, 128+int(sig), "--resume to do only what is missing\nmrstream: stopped by "+name)
				}
				awaitGone()
				if f.exists("out") {
					t.Error("there is an output")
				}
			})
		}
	}
}

func TestEndingsLeaveNoProcess(t *testing.T) {
	for ending, status := range map[string]int{"cat": 0, "false": 1, "wait": 1} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			f := newJobFolder(t)
			f.write("in", "a\n")
			awaitGone := f.watchDescendants()
			timeout := "1m"
			if ending == "wait" {
				timeout = "1s"
			}
			f.expect(f.start("in", "-m", "sh family.sh "+ending, "--timeout", timeout), status, "")
			awaitGone()
		})
	}
}

func TestSignalEndsAJobThatWaitsOnItsStreams(t *testing.T) {
	t.Parallel()
	f := newJobFolder(t)
	job := f.command("-m", "cat", "--split-size", "1M")
	stdin, err := job.StdinPipe()
	f.must(err)
	stdout, err := job.StdoutPipe()
	f.must(err)
	f.must(job.Start())
	_, err = io.WriteString(stdin, strings.Repeat("line\n", 220_000))
	f.must(err)
	_, err = stdout.Read(make([]byte, 1))
	f.must(err)
	f.must(job.Process.Signal(syscall.SIGTERM))
	f.expect(job, 143, "stopped by SIGTERM")
	if left, _ := os.ReadDir(f.dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestSecondJobOnAnOutputIsRefused(t *testing.T) {
	t.Parallel()
	f := newJobFolder(t)
	f.write("in", "a\n")
	first := f.start("in", "-m", "touch ready; until [ -e go ]; do sleep 0.01; done; cat", "-o", "out")
	f.await("the first job", func() bool { return f.exists("ready") })
	for _, flag := range []string{"-q", "--resume", "--restart", "--overwrite"} {
		f.expect(f.start("in", "-o", "./out/", flag), 2, "another job is writing out")
	}
	f.write("go", "")
	f.expect(first, 0, "done")
	if got := f.read("out/part-00000"); got != "a\n" {
		t.Errorf("the first job wrote %q", got)
	}
}

func TestOrdinaryUser(t *testing.T) {
	f := newJobFolder(t)
	as := func(args ...string) *startedJob {
		job := f.command(args...)
		if os.Geteuid() == 0 {
			job.Path, job.SysProcAttr = f.path("mrstream"), &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		if err := job.Start(); errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EINVAL) {
			t.Skip("cannot become another user: ", err)
		} else {
			f.must(err)
		}
		return job
	}
	// A copy made by another process, since a file that this one writes may be busy when it is run.
	f.must(exec.Command("sh", "-c", `cp "$(command -v mrstream)" "$0" && chmod 777 "$0" "$0/.." "$0/mrstream"`, f.dir).Run())
	var lines strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&lines, i)
	}
	f.write("in", lines.String())
	f.expect(as("in", "-m", "cat", "-r", "cat", "--sort", "1n", "-j", "32", "--split-size", "600", "-o", "out"), 0, "done")
	if f.read("out/part-00000") != lines.String() {
		t.Error("wrong output")
	}
	f.must(os.Mkdir(f.path("locked"), 0o555))
	f.expect(as("in", "-o", "locked/out"), 2, "locked/.out.work: permission denied")
	f.expect(as("in", "-o", "other", "--tmp-dir", "locked"), 2, "give another with --tmp-dir")
	f.must(os.Chmod(f.path("in"), 0))
	f.expect(as("in"), 2, "permission denied")
}
