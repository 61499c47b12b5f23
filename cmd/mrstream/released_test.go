package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/streaming"
)

// scripts/record-release copies this file into a release's source and runs it with this flag,
// so the file may use no helper of the other tests.
var recordTo = flag.String("record-release", "", "write what this build offers to the `file`")

// TestReleasesAreKept holds this build to each line of testdata/released/COMMIT.txt.
func TestReleasesAreKept(t *testing.T) {
	b := newBuild(t)
	if *recordTo != "" {
		offered := slices.DeleteFunc(b.candidates(), func(line string) bool { return !b.offers(line) })
		slices.Sort(offered)
		if err := os.WriteFile(*recordTo, []byte(strings.Join(slices.Compact(offered), "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, release := range b.linesOf("../../.ci/releases") {
		for _, line := range b.linesOf(filepath.Join("testdata/released", release+".txt")) {
			if !b.offers(line) {
				t.Errorf("release %s had this, which is gone: %s", release, line)
			}
		}
	}
}

// A build is the mrstream on PATH, and the packages that it was made of.
type build struct {
	t      *testing.T
	folder string
	// names has a line for each JSON field and task variable.
	names []string
}

func newBuild(t *testing.T) *build {
	b := &build{t: t, folder: t.TempDir()}
	if err := os.WriteFile(filepath.Join(b.folder, "in"), []byte("a\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	b.addFields("job-field ", reflect.TypeFor[streaming.Job]())
	b.addFields("report-field ", reflect.TypeFor[report.Report]())
	b.addVariables("run mapper", "run in -m env")
	b.addVariables("run reducer", "run in -r env")
	b.addVariables("streaming mapper", "streaming -input in -output m -mapper env -reducer NONE", "cat m")
	b.addVariables("streaming reducer", "streaming -input in -output r -mapper cat -reducer env", "cat r")
	return b
}

func (b *build) linesOf(path string) []string {
	content, err := os.ReadFile(path)
	if err != nil || len(content) == 0 {
		b.t.Fatalf("%s is empty or missing (%v); see scripts/record-release", path, err)
	}
	return strings.Split(strings.TrimSpace(string(content)), "\n")
}

func (b *build) run(args string) (stdout, stderr string, ok bool) {
	var said strings.Builder
	command := exec.Command("mrstream", strings.Fields(args)...)
	command.Dir, command.Stderr = b.folder, &said
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE"), "USER=u", "TMPDIR=" + b.folder}
	printed, err := command.Output()
	return string(printed), said.String(), err == nil
}

func (b *build) offers(line string) bool {
	switch kind, rest, _ := strings.Cut(line, " "); kind {
	case "mrstream":
		// Arguments are read in order, so help is printed only if all before it were understood.
		printed, _, ok := b.run(rest)
		return ok && printed != ""
	case "property":
		// These are applied by name, so the last is refused only if the first was understood.
		_, said, _ := b.run("streaming -D " + rest + " -D mrstream.zzz=1 -input in -output unmade")
		return strings.Contains(said, "mrstream.zzz")
	}
	return slices.Contains(b.names, line)
}

// addFields adds the path and the JSON type of each field under a type.
func (b *build) addFields(path string, of reflect.Type) {
	switch kind := of.Kind(); {
	case kind == reflect.Pointer:
		b.addFields(path, of.Elem())
	case kind == reflect.Slice:
		b.addFields(path+"[]", of.Elem())
	case of == reflect.TypeFor[time.Time]():
		b.names = append(b.names, path+" time")
	case kind == reflect.Struct:
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				b.addFields(path+"."+name, field.Type)
			} else if field.Anonymous {
				b.addFields(path, field.Type)
			}
		}
	default:
		b.names = append(b.names, path+" "+strings.TrimRight(kind.String(), "0123456789"))
	}
}

var variableName = regexp.MustCompile(`(?m)^(\w+)=`)

// addVariables runs commands of which the last prints a task's environment.
func (b *build) addVariables(task string, commands ...string) {
	var printed, said string
	for _, command := range commands {
		var ok bool
		if printed, said, ok = b.run(command); !ok {
			b.t.Fatalf("mrstream %s: %s", command, said)
		}
	}
	for _, match := range variableName.FindAllStringSubmatch(printed, -1) {
		if !slices.Contains([]string{"PATH", "GORACE", "USER", "TMPDIR", "PWD", "SHLVL", "_"}, match[1]) {
			b.names = append(b.names, fmt.Sprint("variable ", task, " ", match[1]))
		}
	}
}

var (
	commandRow  = regexp.MustCompile(`(?m)^  ([a-z]+)  +\w`)
	flagRow     = regexp.MustCompile(`(?m)^  (?:(-\w), | +)(--[a-z-]+)(?: (\S+))?`)
	optionRow   = regexp.MustCompile(`(?m)^  (-\w+)(?: (\S+))?`)
	propertyRow = regexp.MustCompile(`(?m)^  (mrstream\.[a-z-]+)=(\S+)`)
)

// candidates lists all that the help names. Commands may take flags of run that their own help leaves out.
func (b *build) candidates() []string {
	lines := slices.Clone(b.names)
	add := func(words ...string) {
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	rows := func(row *regexp.Regexp, help string) [][]string {
		printed, _, _ := b.run(help)
		return row.FindAllStringSubmatch(printed, -1)
	}
	for _, args := range []string{"-h", "-help", "--help", "-V", "-version", "--version", "version", "completion bash", "completion zsh", "completion fish"} {
		add("mrstream", args)
	}
	for _, command := range rows(commandRow, "--help") {
		for _, help := range []string{"-h", "--help", "--help-all"} {
			add("mrstream", command[1], help)
		}
		for _, f := range slices.Concat(rows(flagRow, command[1]+" --help-all"), rows(flagRow, "run --help-all")) {
			for _, name := range strings.Fields(f[1] + " " + f[2]) {
				add("mrstream", command[1], name, validValue(f[3]), "--help")
			}
		}
	}
	for _, option := range rows(optionRow, "streaming -help") {
		add("mrstream streaming", option[1], validValue(option[2]), "-help")
	}
	for _, property := range rows(propertyRow, "streaming -help") {
		add("property", property[1]+"="+validValue(property[2]))
	}
	return lines
}

// validValue returns a value of the kind that the help names, or none for a switch.
func validValue(kind string) string {
	switch {
	case kind == "" || kind == "true":
		return kind
	case kind == "DURATION":
		return "1s"
	case strings.Contains(kind, "="):
		return "a=b"
	}
	return "1"
}
