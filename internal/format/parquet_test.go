package format

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// newParquetSample has 301 rows, numbered from 0, in groups of 1, 30, 0, 2, 200, 1, 1 and 66.
func newParquetSample(t *testing.T) (s *sample, want []pair) {
	content, err := os.ReadFile("parquet/testdata/groups.parquet")
	if err != nil {
		t.Fatal(err)
	}
	for n := range 301 {
		want = append(want, at(n, fmt.Sprintf(`{"n":%d}`, n)))
	}
	return newSample(t, Options{}, "in", content), want
}

func splitsAt(file File, cuts []int64) (splits []Split) {
	start := int64(0)
	for _, end := range append(cuts, file.Size) {
		splits, start = append(splits, Split{File: file, Start: start, Length: end - start}), end
	}
	return splits
}

func TestAnyCutGivesEachParquetRowOnce(t *testing.T) {
	s, want := newParquetSample(t)
	file, err := s.Probe(s.path)
	if err != nil {
		t.Fatal(err)
	}
	var progress int64
	s.Progress = func(bytes int64) { progress += bytes }
	random := rand.New(rand.NewPCG(7, 8))
	for cut := int64(1); cut < file.Size; cut++ {
		cuts := []int64{cut}
		for range random.IntN(3) {
			cuts = append(cuts, 1+random.Int64N(file.Size-1))
		}
		slices.Sort(cuts)
		progress = 0
		if got, err := s.pairs(splitsAt(file, cuts), nil); err != nil || !slices.Equal(got, want) || progress != file.Size {
			t.Fatalf("cut at %d: got %d rows and a progress of %d, %v", cuts, len(got), progress, err)
		}
	}
}

func TestParquetSplitsAreWholeRowGroups(t *testing.T) {
	s, rows := newParquetSample(t)
	file, _ := s.Probe(s.path)
	for size, want := range map[int64][]int{1: {1, 30, 2, 200, 1, 1, 66}, 500: {33, 200, 2, 66}, 1700: {235, 66}, file.Size: {301}} {
		if got, err := s.pairs(s.Cuts(file, size)); err != nil || !slices.Equal(got, rows) {
			t.Errorf("splits of %d bytes give %q, %v", size, got, err)
		}
		inputs, err := s.inputs(s.Cuts(file, size))
		var got []int
		for _, input := range inputs {
			got = append(got, strings.Count(input, "\n"))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("splits of %d bytes have %v rows, %v; want %v", size, got, err, want)
		}
	}
}

func TestParquetCutAnywhereIsDamage(t *testing.T) {
	s, _ := newParquetSample(t)
	whole := s.content
	s.path += ".parquet"
	for length := 0; length < len(whole); length += 1 + length/20 {
		s.set(whole[:length])
		file, err := s.Probe(s.path)
		if err != nil {
			t.Fatal(err)
		}
		if damage, err := s.Verify(file); damage == nil || err != nil || !file.ShowsDamage() {
			t.Fatalf("at %d bytes: got %v, %v", length, damage, err)
		}
	}
}
