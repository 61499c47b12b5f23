package shuffle

import (
	"bytes"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/sortspill"
)

// Range boundaries are unknown while maps run, so a run holds all its records in one
// partition, from which each reducer reads its stretch. A second holds a sample of the
// group keys: those with the smallest hashes. The smallest of the whole step are among
// the smallest of some task, so the boundaries depend on the set of keys alone, and not
// on their order, their frequency or how the input was split.
const (
	recordsPartition = 0
	samplePartition  = 1
	// samplesPerPartition makes a partition's share of the keys err by about 4%.
	samplesPerPartition = 640
	// boundsMemory is for all boundaries together, which the whole job holds, however long the keys.
	boundsMemory = 4 << 20
)

// IsRanged reports whether reducers need boundaries.
func (s Spec) IsRanged() bool { return s.Hash == Ranges && s.Partitions > 1 }

// Stored returns the partition of the runs that a reducer reads.
func (s Spec) Stored(reducer int) int {
	if s.IsRanged() {
		return recordsPartition
	}
	return reducer
}

func (s Spec) storedPartitions() int {
	if s.IsRanged() {
		return 2
	}
	return s.Partitions
}

// SampleMemory returns what sampling holds.
func (s Spec) SampleMemory() int64 {
	if !s.IsRanged() {
		return 0
	}
	return int64(s.Partitions) * samplesPerPartition * 2 * 8
}

// A sampler tracks the smallest distinct hashes.
type sampler struct {
	size      int
	hashes    []uint64
	threshold uint64 // no greater hash is among them
	recent    [1 << 10]uint64
}

func newSampler(spec Spec) *sampler {
	size := spec.Partitions * samplesPerPartition
	return &sampler{size: size, hashes: make([]uint64, 0, 2*size), threshold: math.MaxUint64}
}

// offer reports whether the key may be among the smallest.
func (s *sampler) offer(key []byte) bool {
	hash := xxhash.Sum64(key)
	if hash > s.threshold {
		return false
	}
	// Hot keys would otherwise fill the list again and again.
	if slot := &s.recent[hash%uint64(len(s.recent))]; *slot != hash || hash == 0 {
		if *slot, s.hashes = hash, append(s.hashes, hash); len(s.hashes) == cap(s.hashes) {
			s.settle()
		}
	}
	return true
}

func (s *sampler) settle() {
	slices.Sort(s.hashes)
	if s.hashes = slices.Compact(s.hashes); len(s.hashes) >= s.size {
		s.hashes = s.hashes[:s.size]
		s.threshold = s.hashes[s.size-1]
	}
}

func (in *intake) sample(r *sortspill.Record) {
	r.Partition = recordsPartition
	if group := in.encoder.Group(r.Key); in.sampler.offer(group) {
		in.batch = append(in.batch, sortspill.Record{Key: group, Partition: samplePartition})
	}
}

// Bounds returns the least key of each partition but the first, for as many as there are keys.
func (s Spec) Bounds(merge func(partition int, visit sortspill.Visit) error) (bounds [][]byte, err error) {
	smallest := newSampler(s)
	err = merge(samplePartition, func(key, _ []byte, _ int, _ bool) error {
		smallest.offer(key)
		return nil
	})
	if err != nil {
		return nil, err
	}
	smallest.settle()
	total, seen := len(smallest.hashes), 0
	partitions := min(s.Partitions, total)
	var before []byte
	err = merge(samplePartition, func(key, _ []byte, _ int, newKey bool) error {
		if !newKey || xxhash.Sum64(key) > smallest.threshold || len(bounds) >= partitions-1 {
			return nil
		}
		key = key[:min(len(key), boundsMemory/s.Partitions)]
		if seen == (len(bounds)+1)*total/partitions {
			bounds = append(bounds, shortestAbove(before, key))
		}
		if seen++; seen == (len(bounds)+1)*total/partitions {
			before = append(before[:0], key...)
		}
		return nil
	})
	return bounds, err
}

// shortestAbove returns the shortest start of key that is greater than before, or all of an equal key.
func shortestAbove(before, key []byte) []byte {
	n := 0
	for n < len(before) && before[n] == key[n] {
		n++
	}
	return bytes.Clone(key[:min(n+1, len(key))])
}
