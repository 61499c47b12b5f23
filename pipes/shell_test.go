package pipes

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestWhatBashRunsRuns(t *testing.T) {
	for _, line := range []string{"exported", "exported | cat", "A=1 exported", "sort", "started", "homely", "echo $((echo ran); (:))"} {
		command := mustParse(t, line)
		install(t, command.Dir+"/start.sh", "started() { echo ran; }")
		install(t, command.Dir+"/bin/homely", "echo ran")
		command.Env = []string{
			"BASH_FUNC_exported%%=() { echo ran\n}", "BASH_FUNC_sort%%=() { echo ran\n}",
			"HOME=" + command.Dir, "PATH=~/bin:" + os.Getenv("PATH"),
		}
		if line == "started" {
			command.Env = append(command.Env, "BASH_ENV=./start.sh")
		}
		var out bytes.Buffer
		_, err := Run(t.Context(), command, Options{Stdout: &out})
		if checked := command.Check(); checked != nil || err != nil || out.String() != "ran\n" {
			t.Errorf("%s: check %v, error %v, output %q", line, checked, err, &out)
		}
	}
}

func TestMissingInterpreterHasASuggestion(t *testing.T) {
	for shebang, want := range map[string]string{
		"/none/python": "#!/usr/bin/env python3", "/usr/bin/env python2.1": "#!/usr/bin/env python3",
		"/none/bash": "#!/usr/bin/env bash", "/none/strange": "correct the #! line",
	} {
		command := mustParse(t, "./script")
		install(t, command.Dir+"/script", "#!"+shebang+"\n")
		if err := command.Check(); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("%s: error %v", shebang, err)
		}
	}
}

func TestWaitingInputIsNotIdleness(t *testing.T) {
	t.Parallel()
	var together sync.WaitGroup
	defer together.Wait()
	for _, line := range []string{
		"cat > >(sleep 3.5; cat)",
		"(sleep 3.5; cat) <&0 &",
		"cat >saved; (sleep 3.5; cat) <saved &",
		"cat > >(exec env -i /bin/sh -c 'sleep 3.5; cat')",
	} {
		command := mustParse(t, line)
		together.Go(func() {
			var out bytes.Buffer
			result, err := Run(t.Context(), command, Options{Stdout: &out, Feed: func(stdin io.Writer) error {
				_, err := io.WriteString(stdin, "record\n")
				return err
			}})
			if err != nil || result.Abandoned || result.Unread || out.String() != "record\n" {
				t.Errorf("%s: output %q, %+v, error %v", line, &out, result, err)
			}
		})
	}
}

func TestDaemonWithOurStdinIsNotWaitedFor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows what a background process does")
	}
	result, err := Run(t.Context(), mustParse(t, "sleep 600 <&0 >/dev/null &"), Options{Feed: feedLines})
	if err != nil || result.Abandoned {
		t.Errorf("%+v, error %v", result, err)
	}
}

type panickingWriter func()

func (w panickingWriter) Write([]byte) (int, error) { w(); return 0, nil }

func breakDown() { panic("broken callback") }

func TestPanicReachesTheCaller(t *testing.T) {
	for name, options := range map[string]Options{
		"Stdout":  {Stdout: panickingWriter(breakDown)},
		"Stderr":  {Stderr: func([]byte) { breakDown() }},
		"Status":  {Status: func(string) { breakDown() }},
		"Counter": {Counter: func(string, string, int64) error { breakDown(); return nil }},
		"Feed":    {Feed: func(stdin io.Writer) error { _ = feedLines(stdin); breakDown(); return nil }},
	} {
		t.Run(name, func(t *testing.T) {
			command := mustParse(t, `echo $$ >pid; printf 'a\nreporter:status:b\nreporter:counter:g,n,1\n' >&2; cat; echo; exec sleep 600`)
			defer func() {
				if text := fmt.Sprint(recover()); !strings.Contains(text, "broken callback") || !strings.Contains(text, "pipes.breakDown") {
					t.Errorf("recovered %s", text)
				}
				text, _ := os.ReadFile(command.Dir + "/pid")
				if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || syscall.Kill(pid, 0) == nil {
					t.Errorf("process %q lives", text)
				}
			}()
			_, _ = Run(t.Context(), command, options)
		})
	}
}
