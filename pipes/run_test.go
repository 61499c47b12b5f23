package pipes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func mustParse(t *testing.T, line string) Command {
	t.Helper()
	command, err := Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	command.Dir = t.TempDir()
	return command
}

// manyLines is more than any pipe holds.
var manyLines = bytes.Repeat([]byte("line\n"), 400_000)

func feedLines(stdin io.Writer) error {
	_, err := stdin.Write(manyLines)
	return err
}

func TestVerdicts(t *testing.T) {
	const complains = `sh -c 'trap "" PIPE; cat; exit 1'`
	for _, c := range []struct {
		line    string
		options Options
		want    string
		unread  bool
	}{
		{line: "cat | cat"},
		{line: "head -1", unread: true},
		{line: "cat | head -1", unread: true},
		{line: "cat | cat | head -1 | cat", unread: true},
		{line: "grep none | cat"},
		{line: "grep none", options: Options{ExactStatus: true}, want: "failed with exit status 1"},
		{line: "cat; exit 3", options: Options{IgnoreStatus: true}},
		{line: "exit 3", want: "failed with exit status 3"},
		{line: "kill -TERM $$", want: "was killed by SIGTERM (signal 15)"},
		{line: "cat | exit 3", want: "exit 3: failed with exit status 3"},
		{line: "exit 3 | sleep 600", want: "exit 3: failed with exit status 3"},
		{line: "kill -PIPE $$ | cat", want: "kill -PIPE $$: was killed by SIGPIPE (signal 13)"},
		{line: complains + " | exit 3", want: "exit 3: failed with exit status 3"},
		{line: complains + " | head -1", want: "cut off " + complains + ": failed with exit status 1"},
		{line: "sleep 600", options: Options{Timeout: time.Millisecond}, want: "timed out after 1ms without reading, printing or reporting"},
	} {
		t.Run(c.line, func(t *testing.T) {
			t.Parallel()
			command := mustParse(t, c.line)
			command.Env, c.options.Feed = []string{"LC_ALL=C"}, feedLines
			result, err := Run(t.Context(), command, c.options)
			got := ""
			if failure, ok := errors.AsType[*Error](err); ok {
				if got = failure.Error(); failure.Stage != "" {
					got = failure.Stage + ": " + got
				}
				if failure.OutputClosed {
					got = "cut off " + got
				}
			} else if err != nil || result.Unread != c.unread {
				t.Fatalf("unread %v, error %v", result.Unread, err)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestFailedFeedIsNeverAnEndOfInput(t *testing.T) {
	command, broken := mustParse(t, "cat; touch saw-the-end"), errors.New("broken")
	_, err := Run(t.Context(), command, Options{Feed: func(stdin io.Writer) error { return errors.Join(feedLines(stdin), broken) }})
	if _, statErr := os.Stat(filepath.Join(command.Dir, "saw-the-end")); !errors.Is(err, broken) || statErr == nil {
		t.Errorf("error %v; the command saw an end: %v", err, statErr == nil)
	}
}

func TestCancellingReturnsTheCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	_, err := Run(ctx, mustParse(t, "echo up >&2; sleep 600"), Options{Feed: feedLines, Stderr: func([]byte) { cancel(cause) }})
	if !errors.Is(err, cause) {
		t.Errorf("error %v", err)
	}
}

func TestBackgroundProcesses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows what a background process does")
	}
	t.Parallel()
	t.Run("idle", func(t *testing.T) {
		t.Parallel()
		var out bytes.Buffer
		result, err := Run(t.Context(), mustParse(t, "sleep 600 & echo done"), Options{Stdout: &out})
		if err != nil || !result.Abandoned || out.String() != "done\n" {
			t.Errorf("output %q, %+v, error %v", &out, result, err)
		}
	})
	t.Run("busy", func(t *testing.T) {
		t.Parallel()
		_, err := Run(t.Context(), mustParse(t, "while :; do :; done &"), Options{Timeout: 300 * time.Millisecond})
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Timeout == 0 {
			t.Errorf("error %v, want a time-out", err)
		}
	})
}

// readStderr returns what the callbacks get from a command that writes text to stderr.
func readStderr(t *testing.T, text string) (events []string) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	go func() {
		defer w.Close()
		_, _ = w.WriteString(text)
	}()
	e := execution{group: &group{stderr: r}, stderrDone: make(chan struct{}), Options: Options{
		Stderr: func(line []byte) { events = append(events, string(line)) },
		Status: func(text string) { events = append(events, "status "+text) },
		Counter: func(group, name string, amount int64) error {
			events = append(events, fmt.Sprintf("count %q %q %d", group, name, amount))
			return nil
		},
	}}
	e.drainStderr()
	return events
}

func TestStderrLines(t *testing.T) {
	for text, want := range map[string][]string{
		"a\r\nb\rc\n\nd":                              {"a", "b", "c", "", "d"},
		"reporter:status: half way \n":                {"status half way"},
		"reporter:counter:g, n,-3,\r\n":               {`count "g" " n" -3`},
		"reporter:counter:g,n, 1":                     {"reporter:counter:g,n, 1"},
		"reporter:counter:g,n,1,2":                    {"reporter:counter:g,n,1,2"},
		"reporter:counter:g,n,99999999999999999999":   {"reporter:counter:g,n,99999999999999999999"},
		" reporter:counter:g,n,1":                     {" reporter:counter:g,n,1"},
		"reporter:g,n,1":                              {"reporter:g,n,1"},
		strings.Repeat("x", maxStderrLine) + "y\nz\n": {strings.Repeat("x", maxStderrLine), "y", "z"},
	} {
		if got := readStderr(t, text); !slices.Equal(got, want) {
			t.Errorf("%.50q gave %.50q, want %.50q", text, got, want)
		}
	}
}

// Each line is either a report or passed on whole.
func FuzzStderr(f *testing.F) {
	f.Add("reporter:counter:g,n,1\r\nreporter:status:x\rplain\n\nreporter:counter:,,")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) >= maxStderrLine {
			t.Skip()
		}
		lines := slices.Collect(strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
		events := readStderr(t, text)
		if len(events) != len(lines) {
			t.Fatalf("%q for the lines %q", events, lines)
		}
		for i, line := range lines {
			isStatus := strings.HasPrefix(line, "reporter:status:") && strings.HasPrefix(events[i], "status ")
			isCount := strings.HasPrefix(line, "reporter:counter:") && strings.HasPrefix(events[i], "count ")
			if !isStatus && !isCount && events[i] != strings.TrimSuffix(line, "\n") {
				t.Fatalf("%q for the line %q", events[i], line)
			}
		}
	})
}
