package plan

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

func compressed(t *testing.T, name, content string) []byte {
	c, _ := codec.Named(name)
	var stored bytes.Buffer
	w, err := c.NewWriter(&stored)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write([]byte(content)) // Close reports any error.
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

// readAll returns what all the tasks of the sources read, in order.
func readAll(reader format.Reader, sources []Source) (string, error) {
	var read strings.Builder
	out := record.NewWriter(&read, record.Wire{})
	for _, source := range sources {
		splits := source.Splits
		if source.IsStream() {
			cutter, err := source.Open(reader)
			if err != nil {
				return "", err
			}
			for splits = nil; len(splits) == 0 || splits[len(splits)-1].Length > 0; {
				split, err := cutter.Next(fmt.Sprint("chunk", len(splits)))
				if err != nil {
					return "", err
				}
				splits = append(splits, split)
			}
			cutter.Close()
		}
		for _, split := range splits {
			if _, err := reader.Read(split, out); err != nil {
				return "", err
			}
		}
	}
	err := out.Flush()
	return read.String(), err
}

func TestEachLineOfTheChosenFilesIsReadOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		t.Chdir(t.TempDir())
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		must(os.Mkdir("in", 0o777))
		var list, want string
		var bad, told []string
		for i := range 6 {
			form := [][2]string{{"", ""}, {"gzip", ".gz"}, {"bzip2", ".bz2"}, {"zstd", ".zst"}}[random.IntN(4)]
			excluded, damaged := random.IntN(5) == 0, form[0] != "" && random.IntN(3) == 0
			name := fmt.Sprint("in/", i, map[bool]string{true: "-old"}[excluded], form[1])
			var content, named string
			for line := range 1 + random.IntN(30) {
				content, named = content+fmt.Sprintln(i, line), named+name+"\t"+fmt.Sprintln(i, line)
			}
			stored := []byte(content)
			if form[0] != "" {
				stored = compressed(t, form[0], content)
			}
			if damaged {
				stored = stored[:random.IntN(len(stored))]
			}
			must(os.WriteFile(name, stored, 0o666))
			list += strings.Repeat(name+"\n", 1+random.IntN(2))
			switch {
			case excluded:
			case damaged:
				bad = append(bad, name)
			default:
				want += named
			}
		}
		must(os.WriteFile("list", []byte(list+"in\n"), 0o666))
		reader := format.Reader{
			Options: format.Options{NameSeparator: "\t"}, Context: t.Context(), Memory: 64 << 20,
			Limits: record.Limits{Max: 1 << 20}, Room: memory.NewRoom(t.Context(), memory.NewGate(), 1<<20),
		}
		request := Request{
			FilesFrom: "list", Exclude: []string{"*-old*"}, HasMapper: true,
			Splitting: Splitting{Size: 10 + random.Int64N(200), Pack: random.IntN(2) == 0},
			Skipping:  Skipping{Most: len(bad), Jobs: 3, Memory: reader.Memory, Tell: func(file BadFile) { told = append(told, file.Name) }},
		}
		sources, _, err := request.Sources(&reader)
		must(err)
		if got, err := readAll(reader, sources); err != nil || got != want || !slices.Equal(told, bad) {
			t.Fatalf("with %+v: got %q, %v, less %q; want %q, less %q", request.Splitting, got, err, told, want, bad)
		}
		if request.Skipping.Most--; request.Skipping.Most > 0 {
			if _, _, err := request.Sources(&reader); err == nil || !strings.Contains(err.Error(), bad[len(bad)-1]) {
				t.Fatalf("with one more bad file than allowed: %v", err)
			}
		}
	}
}
