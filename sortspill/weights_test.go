package sortspill

import (
	"slices"
	"testing"
)

func TestWeighKeepsTheHeaviestAndAveragesTheRest(t *testing.T) {
	weights, want := make([]int64, 100), make([]int64, 100)
	for partition := range weights {
		weights[partition], want[partition] = int64(10+partition%2*20), 2*20
		if partition >= len(weights)-listedWeights {
			weights[partition], want[partition] = int64(1000*partition), int64(2000*partition)
		}
	}
	run, totals := Run{Weights: encodeWeights(weights)}, make([]int64, 100)
	for _, each := range []Run{run, {}, run} {
		Weigh(each, totals)
	}
	if !slices.Equal(totals, want) {
		t.Errorf("got %v, want %v", totals, want)
	}
}
