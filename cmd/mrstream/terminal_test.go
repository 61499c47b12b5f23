package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// A screen is a shell in a tmux server of its own.
type screen struct {
	*testing.T
	folder string
}

func newScreen(t *testing.T, width int, shell string) screen {
	for _, program := range []string{"tmux", strings.Fields(shell)[0]} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("no %s on PATH", program)
		}
	}
	t.Parallel()
	folder, err := os.MkdirTemp("", "screen") // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	s := screen{t, folder}
	t.Cleanup(func() {
		s.tmux("kill-server")
		os.RemoveAll(folder)
	})
	s.tmux("new-session", "-d", "-x", fmt.Sprint(width), "-y", "40", "-c", folder,
		"env", "NO_COLOR=", "PS1=$ ", "HOME="+folder, "TMPDIR="+folder, "sh", "-c", "seq 3 >in; exec "+shell)
	return s
}

func (s screen) tmux(args ...string) string {
	out, err := exec.Command("tmux", append([]string{"-f", os.DevNull, "-S", filepath.Join(s.folder, "socket")}, args...)...).CombinedOutput()
	if err != nil {
		s.Fatalf("tmux %s: %v: %s", args, err, out)
	}
	return string(out)
}

func (s screen) enter(line string) { s.tmux("send-keys", line, "Enter") }

// await returns the screen once it matches.
func (s screen) await(pattern string) (shown string) {
	s.Helper()
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(50 * time.Millisecond) {
		if shown = s.tmux("capture-pane", "-p"); regexp.MustCompile("(?m)" + pattern).MatchString(shown) {
			return shown
		}
	}
	s.Fatalf("the screen never matched %s:\n%s", pattern, shown)
	return ""
}

const plainBash = "bash --norc --noprofile"

func TestScreen(t *testing.T) {
	const job = `mrstream run in -m 'echo one >&2; until test -e go; do sleep 0.1; done; echo two >&2; cat' -r cat`
	for _, c := range []struct {
		name, line string
		width      int
		coloured   bool
	}{
		{"narrow", job, 30, true},
		{"wide", job, 160, true},
		{"no colour", "NO_COLOR=1 " + job, 80, false},
		{"through a pipe", job + " | cat", 80, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScreen(t, c.width, plainBash)
			s.enter(c.line)
			s.await(`^\[map 1\] one\nmap +\[=* *\] +\d+%.*\n\n`)
			if err := os.WriteFile(filepath.Join(s.folder, "go"), nil, 0o666); err != nil {
				t.Fatal(err)
			}
			s.await(`^1\n2\n3\n`)
			shown := s.await(`^\[map 1\] one\n\[map 1\] two\n(?s:.*)^  processor time`)
			if strings.Contains(shown, "%") {
				t.Errorf("a bar is left:\n%s", shown)
			}
			if coloured := strings.Contains(s.tmux("capture-pane", "-p", "-e"), "\x1b["); coloured != c.coloured {
				t.Errorf("coloured is %v", coloured)
			}
		})
	}
}

func TestCompletion(t *testing.T) {
	for shell, load := range map[string]string{
		plainBash:          `eval "$(mrstream completion bash)"`,
		"zsh -f":           `autoload compinit; compinit -u -D; eval "$(mrstream completion zsh)"`,
		"fish --no-config": "mrstream completion fish | source",
	} {
		t.Run(strings.Fields(shell)[0], func(t *testing.T) {
			s := newScreen(t, 200, shell)
			s.enter(load + "; touch visits.tsv; expr 6000 + 1")
			s.await("^6001")
			s.tmux("send-keys", "mrstream ru\tvis\t--overw\t--compress zs\t--io=raw\t")
			s.await("mrstream run visits.tsv --overwrite --compress zstd --io=rawbytes")
			s.tmux("send-keys", "C-u", "mrstream str\t-numR\t")
			s.await("mrstream streaming -numReduceTasks")
		})
	}
}

func TestManual(t *testing.T) {
	if _, err := exec.LookPath("mandb"); err != nil {
		t.Skip("no man-db on PATH")
	}
	var warnings strings.Builder
	man := exec.Command("sh", "-c", "mrstream man | LC_ALL=C MANWIDTH=80 man --warnings -l -")
	man.Stderr = &warnings
	page, err := man.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("man: %v\n%s", err, &warnings)
	}
	help, err := exec.Command("mrstream", "run", "--help-all").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range append(regexp.MustCompile(`--[a-z-]+`).FindAllString(string(help), -1), "-numReduceTasks", "-m 'python3 words.py'") {
		if !strings.Contains(string(page), want) {
			t.Errorf("the manual lacks %s", want)
		}
	}
}
