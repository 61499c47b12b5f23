package main

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
)

func TestHeldRunsAfterASignal(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		for phase, c := range map[string]struct {
			maps     int
			commands []string
		}{
			"map":    {2, []string{"-m", "[ $mapreduce_task_partition != 2 ] || sh wait.sh; cat", "-r", "cat"}},
			"reduce": {3, []string{"-m", "cat", "-r", "sh wait.sh; cat"}},
		} {
			t.Run(fmt.Sprint(sig, " in ", phase), func(t *testing.T) {
				t.Parallel()
				f := newJobFolder(t)
				f.write("in", "c\nb\na\n")
				f.write("wait.sh", "touch ready; until [ -e go ]; do sleep 0.01; done")
				args := append(c.commands, "in", "--split-lines", "1", "-j", "1", "--memory", "256M", "-o", "out")
				job := f.start(args...)
				f.await("the script", func() bool { return f.exists("ready") })
				written, _ := filepath.Glob(f.path(".out.work/scratch/*.run")) // Only on a very slow machine.
				f.must(job.Process.Signal(sig))
				status, says := 128+int(sig), fmt.Sprintf("reused %d map tasks", c.maps)
				if sig == syscall.SIGKILL {
					status = -1
				}
				if sig == syscall.SIGKILL && len(written) == 0 {
					says = fmt.Sprintf("redoing %d map tasks: the sorted runs were only in memory", c.maps)
				}
				f.expect(job, status, "")
				f.write("go", "")
				f.expect(f.start(append(args, "--resume")...), 0, says)
				if got := f.read("out/part-00000"); got != "a\nb\nc\n" {
					t.Errorf("the output is %q", got)
				}
			})
		}
	}
}
