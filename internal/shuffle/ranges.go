package shuffle

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/sortspill"
)

// Range boundaries are unknown while maps run, so a run holds all its records in one
// partition, from which each reducer reads its stretch. The others hold a sample of the
// group keys: those with the smallest hashes. The smallest of the whole step are among
// the smallest of some task, so the boundaries depend on the set of keys alone, and not
// on their order, their frequency or how the input was split.
const (
	recordsPartition = 0
	// A task cannot know how much of its sample will be needed, so that is stored in levels by
	// hash, each twice as wide as the one before. Mostly the first few are enough.
	sampleLevels = 7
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
		return 1 + sampleLevels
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

// levelOf returns the partition for a sampled key, from 1 to sampleLevels.
func levelOf(hash uint64) int { return max(1, sampleLevels-bits.LeadingZeros64(hash)) }

// offer reports whether a key's hash may be among the smallest.
func (s *sampler) offer(hash uint64) bool {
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
	if in.Spec.Summary.IsSet() && !fold.IsTally(r.Value) {
		return
	}
	group := in.encoder.Group(r.Key)
	if hash := xxhash.Sum64(group); in.sampler.offer(hash) {
		in.batch = append(in.batch, sortspill.Record{Key: group, Partition: levelOf(hash)})
	}
}

// A Merger visits one partition of some runs in order.
type Merger func(runs []sortspill.Run, partition int, visit sortspill.Visit) error

// gatherSample sorts the keys of as many levels as it takes to have the smallest hashes.
func (s Spec) gatherSample(runs []sortspill.Run, merge Merger, sample *sortspill.Spiller) (*sampler, error) {
	smallest := newSampler(s)
	for level := 1; level <= levelOf(smallest.threshold); level++ {
		err := merge(runs, level, func(key, _ []byte, _ int, newKey bool) error {
			if !newKey || !smallest.offer(xxhash.Sum64(key)) {
				return nil
			}
			return sample.Add([]sortspill.Record{{Key: key}})
		})
		if err != nil {
			return nil, err
		}
		smallest.settle()
	}
	return smallest, nil
}

// Bounds returns the least key of each partition but the first, for as many as there are keys.
// It sorts the sample through an empty spiller of one partition.
func (s Spec) Bounds(runs []sortspill.Run, merge Merger, sample *sortspill.Spiller) (bounds [][]byte, err error) {
	smallest, err := s.gatherSample(runs, merge, sample)
	if err != nil {
		return nil, err
	}
	total, seen := len(smallest.hashes), 0
	partitions := min(s.Partitions, total)
	var before []byte
	pick := func(key, _ []byte, _ int, newKey bool) error {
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
	}
	if len(sample.Runs) == 0 {
		err = sample.Buffer.Each(0, pick)
	} else if err = sample.Flush(); err == nil {
		err = merge(sample.Runs, 0, pick)
	}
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
