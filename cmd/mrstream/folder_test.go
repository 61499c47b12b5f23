package main

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A jobFolder is a place to run mrstream in, for tests that act while it runs.
type jobFolder struct {
	*testing.T
	dir string
	// env is added to that of each job.
	env []string
}

func newJobFolder(t *testing.T) jobFolder { return jobFolder{T: t, dir: t.TempDir()} }

func (f jobFolder) path(name string) string { return filepath.Join(f.dir, name) }

func (f jobFolder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f jobFolder) write(name, content string) {
	f.Helper()
	f.must(os.WriteFile(f.path(name), []byte(content), 0o666))
}

// read returns "" for a missing file.
func (f jobFolder) read(name string) string {
	content, _ := os.ReadFile(f.path(name))
	return string(content)
}

func (f jobFolder) exists(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func (f jobFolder) await(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited in vain for %s", what)
		}
	}
}

type startedJob struct {
	*exec.Cmd
	stderr strings.Builder
}

func (f jobFolder) command(args ...string) *startedJob {
	job := &startedJob{Cmd: exec.CommandContext(f.Context(), "mrstream", append([]string{"run"}, args...)...)}
	job.Dir, job.Stderr, job.Env = f.dir, &job.stderr, slices.Concat(os.Environ(), []string{"TMPDIR=" + f.dir}, f.env)
	return job
}

func (f jobFolder) start(args ...string) *startedJob {
	f.Helper()
	job := f.command(args...)
	f.must(job.Start())
	return job
}

// expect waits for the job. The status of one that was killed is -1.
func (f jobFolder) expect(job *startedJob, status int, says string) {
	f.Helper()
	_ = job.Wait()
	if got := job.ProcessState.ExitCode(); got != status || !strings.Contains(job.stderr.String(), says) {
		f.Fatalf("exit status %d, want %d and %q; stderr:\n%s", got, status, says, &job.stderr)
	}
}

// expectLocalOutput compares out with what a local job writes.
func (f jobFolder) expectLocalOutput(args ...string) {
	f.Helper()
	f.expect(f.start(append(args, "-o", "local")...), 0, "")
	if want := f.tree("local"); len(want) < 2 || !maps.Equal(f.tree("out"), want) {
		f.Error("the output differs from a local job's")
	}
}

func (f jobFolder) expectMatch(job *startedJob, status int, pattern string) {
	f.Helper()
	f.expect(job, status, "")
	if !regexp.MustCompile(pattern).MatchString(job.stderr.String()) {
		f.Fatalf("want %s in:\n%s", pattern, &job.stderr)
	}
}

// tree returns the content of each file under a folder.
func (f jobFolder) tree(name string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(f.path(name)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = f.read(filepath.Join(name, path))
		}
		return nil
	})
	return files
}

func gzipped(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(content))
	w.Close()
	return packed.String()
}
