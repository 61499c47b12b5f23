package pipes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Check reports why the command could not start, and how to mend it. It sees only
// the programs that head a stage and are named without shell expansion.
func (c Command) Check() error {
	for _, s := range c.stages {
		if len(s.words) == 0 || s.isBuiltin() || c.mayBeFunction(s.words[0]) {
			continue
		}
		path, err := c.find(s.words[0])
		if err != nil {
			return err
		}
		if err := c.checkInterpreter(s.words[0], path); err != nil {
			return err
		}
	}
	return nil
}

// function returns the body of a function that was exported with export -f, or "".
func (c Command) function(name string) string {
	if c.direct {
		return ""
	}
	return strings.TrimPrefix(cmp.Or(c.getenv("BASH_FUNC_"+name+"%%"), c.getenv("BASH_FUNC_"+name+"()")), "()")
}

// mayBeFunction reports whether only bash can run name: it is an exported function, or no
// program, and bash has a start-up file that may define it.
func (c Command) mayBeFunction(name string) bool {
	if c.function(name) != "" {
		return true
	}
	if c.direct || c.getenv("BASH_ENV") == "" || strings.Contains(name, "/") {
		return false
	}
	_, err := c.find(name)
	return err != nil
}

func (c Command) getenv(name string) string {
	for _, pair := range slices.Backward(c.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// environment returns each variable once, with its last value.
func (c Command) environment(extra ...string) []string {
	all := slices.Concat(os.Environ(), c.Env, extra)
	seen := make(map[string]bool, len(all))
	env := make([]string, 0, len(all))
	for _, pair := range slices.Backward(all) {
		if name, _, _ := strings.Cut(pair, "="); !seen[name] {
			seen[name] = true
			env = append(env, pair)
		}
	}
	slices.Reverse(env)
	return env
}

// fromCaller turns a path as the command sees it into one that the caller can open.
func (c Command) fromCaller(path string) string {
	if c.Dir == "" || filepath.IsAbs(path) {
		return path
	}
	return c.Dir + "/" + path
}

func (c Command) executable(path string) error {
	info, err := os.Stat(c.fromCaller(path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; check the path, which starts from the folder the job runs in", path)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder, not a program", path)
	case unix.Access(c.fromCaller(path), unix.X_OK) != nil:
		return fmt.Errorf("%s is not executable; run chmod +x on it, or put its interpreter before it", path)
	}
	return nil
}

// find looks a program up on the command's own PATH, which exec.LookPath cannot do.
func (c Command) find(program string) (string, error) {
	if strings.Contains(program, "/") {
		return program, c.executable(program)
	}
	search := c.getenv("PATH")
	if search == "" {
		search = "/usr/local/bin:/usr/bin:/bin"
	}
	for _, folder := range filepath.SplitList(search) {
		if folder == "" {
			folder = "."
		} else if rest, ok := strings.CutPrefix(folder, "~/"); ok {
			folder = c.getenv("HOME") + "/" + rest // As bash has it.
		}
		if path := folder + "/" + program; c.executable(path) == nil {
			return path, nil
		}
	}
	if info, err := os.Stat(c.fromCaller(program)); err == nil && !info.IsDir() {
		return "", fmt.Errorf("program %s not found on PATH; for the file in this folder write ./%[1]s, or put its interpreter before it", program)
	}
	return "", fmt.Errorf("program %s not found on PATH; check its spelling, install it, or give its path", program)
}

func (c Command) checkInterpreter(name, path string) error {
	file, err := os.Open(c.fromCaller(path))
	if err != nil {
		return nil // A binary may be executable without being readable.
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512))
	line, _, _ := bytes.Cut(head, []byte("\n"))
	shebang, ok := strings.CutPrefix(string(line), "#!")
	words := strings.Fields(shebang)
	switch {
	case bytes.HasPrefix(line, []byte("\xef\xbb\xbf#!")):
		return fmt.Errorf("%s starts with a byte-order mark, which hides its #! line; save it as UTF-8 without one", name)
	case !ok || len(words) == 0:
		return nil
	case strings.HasSuffix(shebang, "\r") && !strings.Contains(shebang, "/perl -"): // Perl ignores a CR after its options.
		return fmt.Errorf("%s has Windows line ends (CRLF), which break its #! line; convert it to LF, for instance with dos2unix", name)
	}
	interpreter := words[0]
	err = c.executable(interpreter)
	if err == nil && filepath.Base(interpreter) == "env" && len(words) > 1 && !strings.ContainsAny(words[1][:1], "-$") && !strings.Contains(words[1], "=") {
		interpreter = words[1]
		_, err = c.find(interpreter)
	}
	if err == nil {
		return nil
	}
	advice := "install it, or correct the #! line"
	if other := c.otherInterpreter(filepath.Base(interpreter)); other != "" {
		advice = "install it, or change the first line to #!/usr/bin/env " + other
	}
	return fmt.Errorf("%s names the interpreter %s, which was not found; %s", name, interpreter, advice)
}

// otherInterpreter returns a program on PATH that may do for a missing one, or "".
func (c Command) otherInterpreter(missing string) string {
	unversioned := strings.TrimRight(missing, "0123456789.")
	candidates := []string{missing, unversioned}
	if unversioned == "python" {
		candidates = []string{"python3", missing}
	}
	for _, candidate := range candidates {
		if _, err := c.find(candidate); err == nil && candidate != "env" {
			return candidate
		}
	}
	return ""
}

// shell returns the arguments that run text in bash, or in sh where there is none.
func (c Command) shell(text string) (path string, args []string) {
	for _, bash := range []string{"bash", "/bin/bash"} {
		if path, err := c.find(bash); err == nil {
			return path, []string{"bash", "-o", "pipefail", "-c", "--", text}
		}
	}
	return "/bin/sh", []string{"sh", "-c", "--", text}
}
