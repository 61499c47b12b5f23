package seqfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRandomisedBzip2(t *testing.T) {
	pairs, err := readSplits(t, testdata(t, "randomised-bzip2.seq"), 100, roomy)
	if err != nil || !slices.Equal(pairs, slices.Repeat([]pair{{"hello", "world"}}, 5000)) {
		t.Errorf("got %d pairs, %v", len(pairs), err)
	}
}

// blockMarkersIn counts the marks that start a bzip2 block, at any bit.
func blockMarkersIn(file []byte) (count int) {
	var bits uint64
	for i := range 8 * len(file) {
		bits = bits<<1 | uint64(file[i/8]>>(7-i%8)&1)
		if bits&(1<<48-1) == 0x314159265359 {
			count++
		}
	}
	return count
}

func TestBzip2SectionsHaveOneBlock(t *testing.T) {
	var pairs []pair
	// Runs of four take the most room in a block.
	for i, eights := range []int{12_000, 19_000, 1, 8000, 8000, 8000, 19_100} {
		pairs = append(pairs, pair{fmt.Sprint(i), strings.Repeat("aaaabbbb", eights)})
	}
	file := write(t, layout{"bzip2", true}.text(0), pairs, 0)
	if streams, blocks := bytes.Count(file, []byte("BZh")), blockMarkersIn(file); streams != blocks || streams == 0 {
		t.Errorf("%d streams have %d blocks", streams, blocks)
	}
	if got, err := readSplits(t, file, len(file), roomy); err != nil || !slices.Equal(got, pairs) {
		t.Errorf("got %d pairs, %v", len(got), err)
	}
}
