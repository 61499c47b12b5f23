// Package tally holds what tasks count, in forms that add up across tasks.
package tally

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Totals are the engine's own counts.
type Totals struct {
	MapIn, MapOut         int64 `json:",omitempty"`
	CombineIn, CombineOut int64 `json:",omitempty"`
	ReduceIn, ReduceOut   int64 `json:",omitempty"`
	Groups                int64 `json:",omitempty"`
	ReduceBytes           int64 `json:",omitempty"`
	SpilledBytes          int64 `json:",omitempty"`

	MapperCPU, CombinerCPU, ReducerCPU time.Duration `json:",omitempty"`
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.MapIn += other.MapIn
	t.MapOut += other.MapOut
	t.CombineIn += other.CombineIn
	t.CombineOut += other.CombineOut
	t.ReduceIn += other.ReduceIn
	t.ReduceOut += other.ReduceOut
	t.Groups += other.Groups
	t.ReduceBytes += other.ReduceBytes
	t.SpilledBytes += other.SpilledBytes
	t.MapperCPU += other.MapperCPU
	t.CombinerCPU += other.CombinerCPU
	t.ReducerCPU += other.ReducerCPU
}

// A Counter is one that scripts keep.
type Counter struct {
	Group, Name string
	Value       int64
}

// Counters are sorted by group, then name.
type Counters []Counter

// Add adds to a counter, and fails if that makes more than limit.
func (c *Counters) Add(more Counter, limit int) error {
	i, found := slices.BinarySearchFunc(*c, more, func(a, b Counter) int {
		return cmp.Or(strings.Compare(a.Group, b.Group), strings.Compare(a.Name, b.Name))
	})
	switch {
	case found:
		(*c)[i].Value += more.Value
	case len(*c) >= limit:
		return fmt.Errorf("too many counters: the limit is %d, and %q in group %q is one more; to count by key, print the keys and reduce them", limit, more.Name, more.Group)
	default:
		*c = slices.Insert(*c, i, Counter{strings.Clone(more.Group), strings.Clone(more.Name), more.Value})
	}
	return nil
}

// A Kind is something odd that doesn't fail a job, but that its user should hear of.
type Kind string

// The kinds of oddity.
const (
	ShortLines       Kind = "short-lines"
	NotNumbers       Kind = "not-numbers"
	PartNumbers      Kind = "part-numbers"
	LongRecords      Kind = "long-records"
	OnlyCR           Kind = "only-cr"
	CutCSV           Kind = "cut-csv"
	UnsortedCombiner Kind = "unsorted-combiner"
	UnreadInput      Kind = "unread-input"
	Abandoned        Kind = "abandoned-process"
	DroppedOutput    Kind = "dropped-output"
	DroppedSideFiles Kind = "dropped-side-files"
)

// An Oddity counts one kind, and keeps the first example.
type Oddity struct {
	Kind    Kind
	Count   int64
	Example string `json:",omitempty"`
}

// Oddities hold each kind once.
type Oddities []Oddity

// Note counts n more of a kind. It asks for an example only the first time.
func (o *Oddities) Note(kind Kind, n int64, example func() string) {
	if n == 0 {
		return
	}
	if i := slices.IndexFunc(*o, func(known Oddity) bool { return known.Kind == kind }); i >= 0 {
		(*o)[i].Count += n
		return
	}
	*o = append(*o, Oddity{kind, n, example()})
}

// Add adds other to o.
func (o *Oddities) Add(other Oddities) {
	for _, odd := range other {
		o.Note(odd.Kind, odd.Count, func() string { return odd.Example })
	}
}
