package streaming

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func openDescriptors(t *testing.T) int {
	t.Helper()
	folder, err := os.Open("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		t.Fatal(err)
	}
	return len(names)
}

// watchLeaks returns a check that no goroutine, descriptor, child process or temporary
// file has been added. No other test may run beside its caller.
func watchLeaks(t *testing.T) (check func()) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	// The first job makes the runtime open descriptors of its own.
	if _, err := Run(t.Context(), Job{Steps: []Step{{Mapper: "cat"}}}, Options{Stdin: strings.NewReader("")}); err != nil {
		t.Fatal(err)
	}
	// The collector would close a forgotten file.
	percent := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(percent) })
	goroutines, descriptors, checks := goleak.IgnoreCurrent(), openDescriptors(t), 0
	return func() {
		t.Helper()
		if err := goleak.Find(goroutines); err != nil {
			t.Fatal(err)
		}
		if now := openDescriptors(t); now != descriptors {
			t.Fatalf("%d descriptors are open, not %d", now, descriptors)
		}
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
			t.Fatal("a child process is left")
		}
		if left, _ := filepath.Glob(tmp + "/*"); left != nil {
			t.Fatalf("temporary files are left: %v", left)
		}
		if checks++; checks%20 == 0 {
			debug.FreeOSMemory()
		}
	}
}

type brokenStdout struct{}

func (brokenStdout) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestNoEndingLeaks(t *testing.T) {
	lines := bytes.Repeat([]byte("key\tvalue\n"), 100_000)
	cases := []struct {
		name   string
		job    Job
		step   Step
		stdout io.Writer
		want   string // in the error
	}{
		{name: "success", step: Step{Mapper: "cat | cat", Combiner: "cat", Reducer: "cat", Reducers: 3}},
		{name: "early exits", step: Step{Mapper: "head -1", Reducer: "true"}},
		{name: "mapper fails", step: Step{Mapper: "cat | false", Reducer: "cat"}, job: Job{Attempts: 2}, want: "mapper failed"},
		{name: "combiner fails", step: Step{Combiner: "false", Reducer: "cat"}, want: "combiner failed"},
		{name: "reducer fails", step: Step{Reducer: "false", Reducers: 3}, want: "reducer failed"},
		{name: "skipping fails", step: Step{Mapper: "false"}, job: Job{SkipBadRecords: 1}, want: "every record"},
		{name: "timeout", step: Step{Mapper: "sleep 600"}, job: Job{Timeout: time.Millisecond}, want: "timed out"},
		{name: "long record", step: Step{Mapper: "cat /dev/zero", Reducer: "cat"}, job: Job{MaxRecord: 1 << 20}, want: "longer than"},
		{name: "cancelled", step: Step{Mapper: "echo cancel >&2; sleep 600"}, want: "context canceled"},
		{name: "closed stdout", step: Step{Mapper: "cat"}, stdout: brokenStdout{}, want: "cannot write the results"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			folder := t.TempDir()
			job := c.job
			job.Inputs = []string{mustWrite(t, filepath.Join(folder, "in"), lines), "-"}
			job.Steps, job.SplitSize, job.Jobs = []Step{c.step}, 400_000, 3
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			options := Options{Stdin: bytes.NewReader(gzipBytes(lines)), Stdout: c.stdout, Message: func(m Message) {
				if m.Text == "cancel" {
					cancel()
				}
			}}
			if c.stdout == nil {
				options.Stdout = io.Discard
			}
			check := watchLeaks(t)
			result, err := Run(ctx, job, options)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Fatalf("error %v, want one with %q", err, c.want)
			}
			if failure, ok := errors.AsType[*TaskError](err); ok && failure.Exit != nil {
				os.RemoveAll(result.WorkFolder) // Kept for replay.
			}
			check()
		})
	}
}
