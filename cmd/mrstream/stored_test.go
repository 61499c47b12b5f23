package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// stored has a README.md that says what its fixtures are.
const stored = "testdata/stored"

// storedOutputs returns the output folders, as GROUP/NAME.
func storedOutputs(t *testing.T, root string) []string {
	paths, _ := fs.Glob(os.DirFS(root), "*/*")
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Ext(path) == ".tsv" })
	if len(paths) == 0 {
		t.Fatalf("%s has no outputs", root)
	}
	return paths
}

func readStored(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func requireRecords(t *testing.T, root string) {
	for _, name := range storedOutputs(t, root) {
		var stderr strings.Builder
		cat := exec.Command("mrstream", "cat", filepath.Join(root, name))
		cat.Stderr = &stderr
		got, err := cat.Output()
		if want := readStored(t, stored, filepath.Dir(name), "records.tsv"); err != nil || string(got) != want {
			t.Errorf("%s reads as %q, want %q; error %v\n%s", name, got, want, err, &stderr)
		}
	}
}

func TestStoredOutputsOpen(t *testing.T) { requireRecords(t, stored) }

func TestStoredFilesOfSeveralBlocksOpen(t *testing.T) {
	want := strings.Repeat(strings.Repeat("0", 63)+"\n", 70_000)
	for _, name := range []string{"blocks.gz", "blocks.zst"} {
		got, err := exec.Command("mrstream", "cat", filepath.Join(stored, name)).Output()
		if err != nil || string(got) != want {
			t.Errorf("%s reads as %d bytes, want %d; error %v", name, len(got), len(want), err)
		}
	}
}

func TestEveryFormatIsStored(t *testing.T) {
	var wanted []string
	for _, format := range output.Names() {
		wanted = append(wanted, format+"-none")
	}
	for _, name := range codec.WritableNames() {
		wanted = append(wanted, "text-"+name)
		if c, _ := codec.Named(name); c.HadoopClass() != "" {
			wanted = append(wanted, "seqfile-"+name)
		}
	}
	for _, name := range writable.Names() {
		wanted = append(wanted, "types-"+name)
	}
	var present []string
	for _, path := range storedOutputs(t, stored) {
		// types-KEY,VALUE stands for both.
		name, valueType, _ := strings.Cut(filepath.Base(path), ",")
		present = append(present, name, "types-"+valueType)
	}
	for _, name := range wanted {
		if !slices.Contains(present, name) {
			t.Errorf("%s has no fixture %s; add it to write.sh there", stored, name)
		}
	}
}

func TestTodaysFilesAreLikeTheStored(t *testing.T) {
	today := t.TempDir()
	inputs, _ := fs.Glob(os.DirFS(stored), "*/*.tsv")
	for _, name := range inputs {
		path := filepath.Join(today, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(readStored(t, stored, name)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write := exec.Command("sh", "-c", readStored(t, stored, "write.sh"))
	write.Dir = today
	if said, err := write.CombinedOutput(); err != nil {
		t.Fatalf("write.sh: %v\n%s", err, said)
	}

	requireRecords(t, today)
	for _, pattern := range []string{"*/*/*", "*/*/*/*"} {
		got, _ := fs.Glob(os.DirFS(today), pattern)
		if want, _ := fs.Glob(os.DirFS(stored), pattern); !slices.Equal(got, want) {
			t.Errorf("the files are\n%q, want\n%q", got, want)
		}
	}
	const skipped = "words/skipped/_skipped"
	if got, want := readStored(t, today, skipped), readStored(t, stored, skipped); got != want {
		t.Errorf("%s is %q, want %q", skipped, got, want)
	}
	for _, name := range []string{"succeeded.json", "failed.json"} {
		decode := func(root string) (report any) {
			if err := json.Unmarshal([]byte(readStored(t, root, name)), &report); err != nil {
				t.Fatal(err)
			}
			return report
		}
		requireFields(t, name, decode(today), decode(stored), false)
	}
}

// varyingFields of a report hold times, wording, or sizes that depend on the layout of runs.
var varyingFields = strings.Fields("mrstream started seconds processor_seconds start end spilled_bytes error hint warnings input")

// requireFields lets a report gain fields. One that varies need only keep its type.
func requireFields(t *testing.T, path string, got, want any, varies bool) {
	if reflect.TypeOf(got) != reflect.TypeOf(want) {
		t.Errorf("%s is %v, want one like %v", path, got, want)
		return
	}
	switch want := want.(type) {
	case map[string]any:
		for name, value := range want {
			if name != "peak_memory_bytes" { // A brief script may have none.
				requireFields(t, path+"."+name, got.(map[string]any)[name], value, varies || slices.Contains(varyingFields, name))
			}
		}
	case []any:
		list := got.([]any)
		if len(list) != len(want) {
			t.Errorf("%s has %d items, want %d", path, len(list), len(want))
			return
		}
		for i := range want {
			requireFields(t, fmt.Sprintf("%s[%d]", path, i), list[i], want[i], varies)
		}
	default:
		if !varies && got != want {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}
