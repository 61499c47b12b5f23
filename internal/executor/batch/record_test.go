package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/pipes"
	"github.com/mrstream/mrstream/sortspill"
)

// Gob passes over such fields in silence, and a node would run a different task.
func TestSpecsAndResultsHaveNoFieldThatCannotTravel(t *testing.T) {
	var walk func(path string, typ reflect.Type)
	walk = func(path string, typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Struct:
			for field := range typ.Fields() {
				if !field.IsExported() {
					t.Errorf("%s.%s is not exported", path, field.Name)
				}
				walk(path+"."+field.Name, field.Type)
			}
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			walk(path, typ.Elem())
		case reflect.Interface, reflect.Func, reflect.Chan:
			t.Errorf("%s is a %s", path, typ.Kind())
		}
	}
	walk("Spec", reflect.TypeFor[task.Spec]())
	walk("Result", reflect.TypeFor[task.Result]())
	walk("ScriptError", reflect.TypeFor[task.ScriptError]())
}

func newFolder(t *testing.T) folder {
	f := folder{path: t.TempDir()}
	if err := os.Mkdir(f.shardPath(0), 0o777); err != nil {
		t.Fatal(err)
	}
	return f
}

// answersOf returns all that the engine and its callers ask of an attempt's error.
func answersOf(err error) []any {
	f := task.NewFailure(err)
	script, _ := errors.AsType[*task.ScriptError](err)
	return []any{task.ClassOf(err), err.Error(), script, f.Path, f.DecoderMemory, errors.Is(err, fs.ErrNotExist), task.IsDiskFull(err)}
}

func TestErrorsSurviveTheirRecord(t *testing.T) {
	for _, want := range []error{
		errors.New("not UTF-8: \xff"),
		fmt.Errorf("in a spill: %w", &task.ScriptError{Role: task.Combiner, Exit: &pipes.Error{Stage: "b", Signal: 9, Stderr: []string{"", "\xff"}}}),
		fmt.Errorf("run 3: %w", sortspill.ErrDamaged),
		&fs.PathError{Op: "write", Path: "/a/b", Err: syscall.ENOSPC},
		&format.InputError{Name: "in", Err: &fs.PathError{Op: "open", Path: "in", Err: syscall.ENOENT}},
		&format.InputError{Name: "in", Err: record.Limits{Max: 3}.TooLong([]byte("long"))},
		&format.InputError{Name: "in", Err: &codec.MemoryError{Need: 65 << 20}},
		&bug.Error{Value: "oops"},
	} {
		f := newFolder(t)
		if err := f.commit(0, "-a", newRecord(task.Spec{}, task.Result{}, want)); err != nil {
			t.Fatal(err)
		}
		records, _, err := f.collect([]int{0})
		if err != nil {
			t.Fatal(err)
		}
		if _, got := records[0].deliver(&viewer{}); !reflect.DeepEqual(answersOf(got), answersOf(want)) {
			t.Errorf("got %v, want %v", answersOf(got), answersOf(want))
		}
	}
}

func TestOnlyWholeRecordsCountAndSuccessWins(t *testing.T) {
	f := newFolder(t)
	err := errors.Join(
		f.commit(0, "-a", newRecord(task.Spec{}, task.Result{}, errors.New("failed"))),
		f.commit(0, "-b", newRecord(task.Spec{Fingerprint: "b"}, task.Result{}, nil)),
		f.commit(0, "-c", newRecord(task.Spec{}, task.Result{}, errors.New("failed"))),
		f.commit(1, "-a.new", newRecord(task.Spec{}, task.Result{}, nil)),
		os.WriteFile(filepath.Join(f.shardPath(0), "2-a"), []byte(header), 0o666),
	)
	records, _, collectErr := f.collect([]int{0, 1, 2})
	successes, successesErr := f.successes()
	if err := errors.Join(err, collectErr, successesErr); err != nil {
		t.Fatal(err)
	}
	if len(records) != 1 || records[0].Fingerprint != "b" || len(successes) != 1 || successes[0].Fingerprint != "b" {
		t.Errorf("collected %v, successes %v", records, successes)
	}
}

func TestADamagedPartIsNotPrinted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "part")
	if err := os.WriteFile(path, []byte("cut"), 0o666); err != nil {
		t.Fatal(err)
	}
	var stdout strings.Builder
	_, err := newRecord(task.Spec{}, task.Result{Files: []task.File{{Path: path, Size: 9}}}, nil).deliver(&viewer{live: task.Live{Stdout: &stdout}})
	if !errors.Is(err, task.ErrChanged) || stdout.Len() > 0 {
		t.Errorf("printed %q, error %v", &stdout, err)
	}
}

func TestPack(t *testing.T) {
	same := func(n int, weight int64) []int64 { return slices.Repeat([]int64{weight}, n) }
	for _, c := range []struct {
		weights        []int64
		slots, longest int
		want           []int
	}{
		{same(3, 1), 6, 99, []int{1, 1, 1}},
		{same(12, 1<<20), 4, 99, []int{3, 3, 3, 3}},
		{same(7, 1<<20), 6, 99, []int{1, 1, 1, 1, 2, 1}},
		{same(10, 128<<20), 1, 99, []int{4, 4, 2}},
		{same(5, 1<<20), 1, 2, []int{2, 2, 1}},
		{append(same(1, 400<<20), same(6, 1<<20)...), 3, 99, []int{1, 3, 3}},
		{append(same(6, 1<<20), 400<<20), 3, 99, []int{5, 1, 1}},
	} {
		if got := pack(c.weights, c.slots, c.longest); !slices.Equal(got, c.want) {
			t.Errorf("pack(%v, %d, %d) = %v, want %v", c.weights, c.slots, c.longest, got, c.want)
		}
	}
}
