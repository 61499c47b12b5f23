package main

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A hadoopCase is a job and what Hadoop made of it; see testdata/conformance/README.md.
type hadoopCase struct {
	Name, About string
	Args, Then  []string
	Files       map[string]hadoopFile
	Expect      struct {
		OK           bool
		Dir, Compare string
		Files        map[string]hadoopFile
		Counters     map[string]map[string]int64
	}
}

type hadoopFile struct {
	Text         string
	Base64, Zlib []byte
	Executable   bool
}

func TestConformance(t *testing.T) {
	topics, _ := filepath.Glob("testdata/conformance/*.json")
	if len(topics) == 0 {
		t.Fatal("no cases")
	}
	for _, topic := range topics {
		var cases []hadoopCase
		content, err := os.ReadFile(topic)
		if err = cmp.Or(err, json.Unmarshal(content, &cases)); err != nil {
			t.Fatal(topic, err)
		}
		for _, c := range cases {
			t.Run(c.Name, c.run)
		}
	}
}

func (c hadoopCase) run(t *testing.T) {
	t.Parallel()
	t.Log(c.About)
	dir := t.TempDir()
	for name, file := range c.Files {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file.content(t)), mode)); err != nil {
			t.Fatal(err)
		}
	}
	stderr := streamingJob(t, dir, c.Args, c.Expect.OK)
	if c.Then != nil {
		streamingJob(t, dir, c.Then, true)
	}
	got := c.readOutput(t, filepath.Join(dir, cmp.Or(c.Expect.Dir, "out")))
	if _, marked := got["_SUCCESS"]; marked && !c.Expect.OK {
		t.Error("a failed job wrote _SUCCESS")
	}
	if c.Expect.Files != nil {
		want := map[string]string{}
		for name, file := range c.Expect.Files {
			want[name] = file.content(t)
		}
		if got, want = c.normalise(got), c.normalise(want); !maps.Equal(got, want) {
			t.Errorf("output\n got %.500q\nwant %.500q", got, want)
		}
	}
	listed := listedCounters(stderr)
	for group, want := range c.Expect.Counters {
		got := listed[group]
		if group == "Map-Reduce Framework" {
			maps.DeleteFunc(got, func(name string, _ int64) bool { _, wanted := want[name]; return !wanted })
		}
		if !maps.Equal(got, want) {
			t.Errorf("counters of %s\n got %v\nwant %v", group, got, want)
		}
	}
}

func streamingJob(t *testing.T, dir string, args []string, ok bool) (stderr string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	job := exec.CommandContext(ctx, "mrstream", append([]string{"streaming"}, args...)...)
	job.Dir, job.Env = dir, append(os.Environ(), "LC_ALL=C.UTF-8", "PWD="+dir)
	said, err := job.CombinedOutput()
	if status := job.ProcessState.ExitCode(); ok && status != 0 || !ok && status != 1 && status != 5 {
		t.Fatalf("%q: success expected: %t; got %v\n%s", args, ok, err, said)
	}
	return string(said)
}

func (f hadoopFile) content(t *testing.T) string {
	if f.Zlib != nil {
		return decompressPart(t, ".deflate", f.Zlib)
	}
	return f.Text + string(f.Base64)
}

func decompressPart(t *testing.T, suffix string, stored []byte) string {
	var plain io.Reader = bytes.NewReader(stored)
	var err error
	switch suffix {
	case ".gz":
		plain, err = gzip.NewReader(plain)
	case ".deflate":
		plain, err = zlib.NewReader(plain)
	case ".bz2":
		plain = bzip2.NewReader(plain)
	}
	if err == nil {
		stored, err = io.ReadAll(plain)
	}
	if err != nil {
		t.Fatalf("cannot decompress %s: %v", suffix, err)
	}
	return string(stored)
}

func (c hadoopCase) readOutput(t *testing.T, dir string) map[string]string {
	files, folder := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		if files[name] = string(content); c.Expect.Compare == "decompressed" {
			files[name] = decompressPart(t, filepath.Ext(name), content)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return files
}

// normalise removes the differences that the case allows.
func (c hadoopCase) normalise(files map[string]string) map[string]string {
	if c.Expect.Compare != "lines-any-order" && c.Expect.Compare != "all-parts" {
		return files
	}
	lines := map[string][]string{}
	for name, content := range files {
		if c.Expect.Compare == "all-parts" && strings.HasPrefix(name, "part-") {
			name = "part-*"
		}
		lines[name] = slices.AppendSeq(lines[name], strings.Lines(content))
	}
	sorted := map[string]string{}
	for name, list := range lines {
		slices.Sort(list)
		sorted[name] = strings.Join(list, "")
	}
	return sorted
}

var (
	counterListing = regexp.MustCompile(`Counters: \d+\n((?:\t.*\n)*)`)
	counterLine    = regexp.MustCompile(`^\t\t(.*)=(-?\d+)$`)
)

func listedCounters(stderr string) map[string]map[string]int64 {
	groups, listing := map[string]map[string]int64{}, counterListing.FindStringSubmatch(stderr)
	if listing == nil {
		return groups
	}
	group := map[string]int64{}
	for line := range strings.SplitSeq(listing[1], "\n") {
		if match := counterLine.FindStringSubmatch(line); match != nil {
			group[match[1]], _ = strconv.ParseInt(match[2], 10, 64)
		} else {
			group = map[string]int64{}
			groups[strings.TrimPrefix(line, "\t")] = group
		}
	}
	return groups
}
