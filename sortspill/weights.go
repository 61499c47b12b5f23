package sortspill

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// listedWeights keeps a run's description short, however many partitions it has.
const listedWeights = 16

// encodeWeights returns varints: the mean weight of the lighter partitions, and then the number
// and the weight of each of the heaviest.
func encodeWeights(weights []int64) []byte {
	if len(weights) < 2 {
		return nil
	}
	var order []int
	for partition, weight := range weights {
		if weight > 0 {
			order = append(order, partition)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), a-b) })
	listed := min(len(order), listedWeights)
	var rest int64
	for _, partition := range order[listed:] {
		rest += weights[partition]
	}
	out := binary.AppendUvarint(nil, uint64(rest)/uint64(max(1, len(weights)-listed)))
	for _, partition := range order[:listed] {
		out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(partition)), uint64(weights[partition]))
	}
	return out
}

// Weigh adds to each partition's total about the bytes that its records in the run hold, counting
// every repeat. It reads no file. A run of one partition adds nothing.
func Weigh(run Run, totals []int64) {
	var numbers []uint64
	for in := run.Weights; len(in) > 0; {
		number, n := binary.Uvarint(in)
		if n <= 0 {
			return
		}
		numbers, in = append(numbers, number), in[n:]
	}
	if len(numbers)%2 == 0 {
		return
	}
	usual := int64(numbers[0])
	for partition := range totals {
		totals[partition] += usual
	}
	for pair := range slices.Chunk(numbers[1:], 2) {
		if pair[0] < uint64(len(totals)) {
			totals[pair[0]] += int64(pair[1]) - usual
		}
	}
}
