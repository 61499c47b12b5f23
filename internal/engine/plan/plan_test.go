package plan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// inFolder moves to a new folder with these files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

// show gives a line such as "a:0+4 b:0+2 | m1 c:0+9 by 4".
func show(sources []Source) string {
	var shown []string
	for _, source := range sources {
		var words []string
		if source.Mapper > 0 {
			words = append(words, fmt.Sprint("m", source.Mapper))
		}
		for _, split := range source.Splits {
			words = append(words, fmt.Sprintf("%s:%d+%d", split.File.Name, split.Start, split.Length))
		}
		switch {
		case source.ChunkLines > 0:
			words = append(words, fmt.Sprint("by lines ", source.ChunkLines))
		case source.ChunkSize == math.MaxInt64:
			words = append(words, "spooled")
		case source.IsStream():
			words = append(words, fmt.Sprint("by ", source.ChunkSize))
		}
		shown = append(shown, strings.Join(words, " "))
	}
	return strings.Join(shown, " | ")
}

func TestRequests(t *testing.T) {
	inFolder(t, map[string]string{
		"empty": "", "n11": strings.Repeat("x", 11), "n12": strings.Repeat("x", 12), "n25": strings.Repeat("x", 25),
		"s/a": "1\n2\n", "s/b": "3\n4\n", "s/c": "5\n6\n", "z.gz": "\x1f\x8b\x08 a start is enough",
		"lines": "one\ntwo\nthree\nfour\nfive\n", "blank": "\na\n",
		"none/_SUCCESS": "", "numpy": "# x,y\n1,2\n", "piped": "name\na\nb|c\nd\n", "comment": "# by me\nx,y\n1,2\n",
		"titled": "Sales,,\n,,\na,b,c\n", "narrow": "a\n\"b,\nc,\"\n", "c/1.csv": "h\n1\n", "c/2.CSV": "h\r\n2\r\n", "c/3.csv": "i\n3\n", "dt=1/x [1].tsv": "a\tb\n1\t2\n",
	})
	here, _ := os.Getwd()
	type how = Splitting
	list := strings.Fields
	for _, c := range []struct {
		request Request
		want    string // the sources and any warnings, or a part of the error
	}{
		{Request{Inputs: list("empty n11 n12"), Splitting: how{Size: 10}}, "empty:0+0 | n11:0+11 | n12:0+10 | n12:10+2"},
		{Request{Inputs: list("z.gz -")}, "z.gz:0+21 by 8388608 | stdin:0+0 by 8388608"},
		{Request{Inputs: list("n25 z.gz -"), Splitting: how{Size: 10, WholeFiles: true}}, "n25:0+25 | z.gz:0+21 | stdin:0+0 spooled"},
		{Request{Inputs: list("lines"), Splitting: how{Lines: 2}}, "lines:0+24 by lines 2"},
		{Request{Inputs: list("s n12 empty"), Splitting: how{Size: 8, Pack: true}}, "s/a:0+4 s/b:0+4 | s/c:0+4 | n12:0+8 | n12:8+4 | empty:0+0"},
		{Request{Inputs: list("s/a z.gz - s/b"), Splitting: how{Size: 99, Pack: true}}, "s/a:0+4 z.gz:0+21 | stdin:0+0 by 99 | s/b:0+4"},
		{Request{Inputs: list("s"), Splitting: how{Pack: true}, MapFor: list("c"), HasMapper: true}, "m1 s/a:0+4 s/b:0+4 | s/c:0+4"},
		{Request{Inputs: list("c s/a"), Splitting: how{Pack: true}, CSV: list("*.csv")}, "c/1.csv:0+4 c/2.CSV:0+6 | c/3.csv:0+4 | s/a:0+4"},

		{Request{Inputs: list("n12 z.gz n11"), Splitting: how{Size: 10, Upfront: true}}, "z.gz:0+21 | n11:0+11 | n12:0+10 | n12:10+2"},
		{Request{Inputs: list("lines empty"), Splitting: how{Lines: 2, Upfront: true}}, "lines:7+11 | lines:0+7 | lines:18+5"},
		{Request{Inputs: list("blank"), Splitting: how{Lines: 1, Upfront: true}}, "blank:1+2 | blank:0+0"},
		{Request{Inputs: list("n25 s/a"), Splitting: how{Size: 10, Pack: true, Upfront: true}}, "n25:10+7 n25:17+8 | n25:0+10 | s/a:0+4"},
		{Request{Inputs: list("n25 z.gz"), Splitting: how{Size: math.MaxInt64, Pack: true, Upfront: true}}, "n25:0+25 z.gz:0+21"},

		{Request{Inputs: list("s/a - dt=1"), MapFor: []string{"-", `dt\=1/*`, "./s/?"}}, "m2 s/a:0+4 | stdin:0+0 by 8388608 | m1 dt=1/x [1].tsv:0+8"},
		{Request{Inputs: list("s/a dt=1"), MapFor: []string{"x [1].tsv", here + "/**/a"}}, "m1 s/a:0+4 | dt=1/x [1].tsv:0+8"},
		{Request{Inputs: list("s/a"), MapFor: list("* a")}, "s/a:0+4 ! --map-for a gets no input"},
		{Request{Inputs: list("s/a"), MapFor: list("a *")}, "s/a:0+4"},
		{Request{Inputs: list("none s/a")}, "s/a:0+4"},
		{Request{Inputs: list("none")}, " ! input none holds no files"},
		{Request{Inputs: list("numpy piped"), CSV: list("*")}, "numpy:0+10 | piped:0+13"},
		{Request{Inputs: list("comment"), CSV: list("*")}, "comment:0+16 ! the header of comment looks like a title"},
		{Request{Inputs: list("s"), MapFor: list("a")}, "error: input s/b has no mapper"},
		{Request{Inputs: list("s"), MapFor: list("*.log"), HasMapper: true}, "error: --map-for '*.log' matches no input"},
		{Request{Inputs: list("narrow titled"), CSV: list("*")}, "narrow:0+10 | titled:0+17 ! the header of titled looks like a title"},
		{Request{Inputs: list("-"), CSV: list("*.csv")}, "error: --csv '*.csv' matches no input; the only input is stdin"},
		{Request{Inputs: list("c/1.csv c/2.CSV"), CSV: list("*.csv"), Splitting: how{Size: 4}}, "c/1.csv:0+4 | c/2.CSV:0+6 by 4"},
		{Request{Inputs: list("c/1.csv c/2.CSV"), Splitting: how{Size: 4}}, "c/1.csv:0+4 | c/2.CSV:0+4 | c/2.CSV:4+2 ! c/2.CSV is cut into several tasks"},
	} {
		sources, warnings, err := c.request.Sources(&format.Reader{Context: context.Background(), Limits: record.Limits{Max: 100}})
		got := strings.Join(append([]string{show(sources)}, warnings...), " ! ")
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != c.want && (!strings.ContainsAny(c.want, "!") && err == nil || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%+v:\n got %s\nwant %s", c.request, got, c.want)
		}
	}
}

func TestDefaultSplitSize(t *testing.T) {
	for total, want := range map[int64]int64{0: 4 << 20, 20e6: 4 << 20, 200e6: 16 << 20, 10e9: 32 << 20, 50e9: 64 << 20, 1e13: 128 << 20} {
		if got := DefaultSplitSize(total, usualTasks); got != want {
			t.Errorf("for %d bytes: got %d, want %d", total, got, want)
		}
	}
}

func TestTasksThatNoScriptSeesAreShorter(t *testing.T) {
	for how, want := range map[Splitting]int{{}: 16, {Gather: true}: 64, {Gather: true, Size: 64 << 20}: 4} {
		if sources, err := Sources(format.Reader{}, []format.File{{Size: 256 << 20}}, how); err != nil || len(sources) != want {
			t.Errorf("%+v: %d tasks, want %d; %v", how, len(sources), want, err)
		}
	}
}

func TestTooManyTasks(t *testing.T) {
	if _, err := Sources(format.Reader{}, []format.File{{Size: 1 << 50}}, Splitting{Size: 1}); !errors.Is(err, ErrTooManyTasks) {
		t.Errorf("got %v", err)
	}
}

func TestExpand(t *testing.T) {
	inFolder(t, map[string]string{
		"d/b": "", "d/a/z": "", "d/a.txt": "", "d/_SUCCESS": "", "d/.git/x": "", "none/_SUCCESS": "", "odd[1]": "", "odd1": "",
	})
	if err := errors.Join(os.Symlink("..", "d/a/loop"), os.Symlink("gone", "broken")); err != nil {
		t.Fatal(err)
	}
	for inputs, want := range map[string]string{
		"d/":          "d/a/z d/a.txt d/b",
		"d/b d/b -":   "d/b d/b -",
		"d/{b,*.t?t}": "d/a.txt d/b",
		"**/z":        "d/a/z",
		"d/_*":        "d/_SUCCESS",
		"odd[1]":      "odd[1]",
		"none":        "",
	} {
		got, empty, err := expandAll(stores.Set{}, strings.Fields(inputs), newExclusion(nil), func(string, []string) {})
		if err != nil || !slices.Equal(got, strings.Fields(want)) || (len(empty) > 0) != (want == "") {
			t.Errorf("%s: got %q, %q, %v; want %s", inputs, got, empty, err, want)
		}
	}
	for inputs, want := range map[string]string{
		"nothing": "does not exist", "none/*": "no file matches", "- -": "named twice", "broken": "is a link to gone", "d/[": "not a valid pattern",
	} {
		if _, _, err := expandAll(stores.Set{}, strings.Fields(inputs), newExclusion(nil), func(string, []string) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", inputs, err, want)
		}
	}
}
