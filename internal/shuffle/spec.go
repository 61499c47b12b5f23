// Package shuffle turns what mappers print into sorted runs, and runs into what
// reducers read. A record enters the sort as its sort key and the bytes that the reducer
// will get, less those that the sort key holds.
package shuffle

import (
	"math"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/shuffle/keyfield"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/partitioner"
)

// A Spec says how a step's records are partitioned, sorted and given to its reducer.
type Spec struct {
	Partitions int
	Hash       Hash `json:",omitempty"`
	// Wire is what the reducer and the combiner read. If it is not Lines, records
	// are pairs, and sort by their keys.
	Wire record.Wire

	// Seed, if set, puts the records in a random order. Of the rest, only Fields and the headers then apply.
	Seed string `json:",omitempty"`

	// Order applies to lines. So do PartitionField, the field that Named reads, and
	// KeysOnly, which empties all fields but the key's.
	Order          order.Spec
	PartitionField int  `json:",omitempty"`
	KeysOnly       bool `json:",omitempty"`

	// Fields, if it has any, picks fields from the records, and the numbers in Order,
	// PartitionField and Summary then count among those. Otherwise they are a line's own, and
	// the faster ways of plain lines apply.
	Fields fields.Spec `json:",omitzero"`
	// Header is that of the CSV records, or the lines of HeaderMatch. Only a task knows it.
	Header fields.Header `json:",omitzero"`
	// HeaderMatch matches the leading lines of a map task's output that are not sorted, but start each reducer's.
	HeaderMatch string `json:",omitempty"`
	// Summary and Top are the built-in reducers for picked fields. Top is how many records of each group are kept.
	Summary fold.Summary `json:",omitzero"`
	Top     int          `json:",omitempty"`

	// KeyClass is that of the pairs' keys. HashFields are what KeyFieldHash reads of a
	// key, and OrderFields, if there are any, what orders it.
	KeyClass                writable.Class  `json:",omitempty"`
	HashFields, OrderFields keyfield.Ranges `json:",omitzero"`
	// CombineByPartition runs the combiner once for each partition of a spill, and keeps what it
	// prints in that partition and order. Otherwise one run takes them all, as one sorted whole.
	CombineByPartition bool `json:",omitempty"`
	// Aggregates also sorts pairs by what fold.SortValue takes from them.
	Aggregates bool `json:",omitempty"`
}

// Picks reports whether records go through a fields.Picker.
func (s Spec) Picks() bool {
	return s.Fields.Refs != nil || s.Fields.Syntax != fields.Numbered || s.Top > 0
}

// A Hash is a way to give each record its partition.
type Hash uint8

// The ways to partition.
const (
	XXHash Hash = iota
	// Ranges gives each partition a stretch of the sorted whole.
	Ranges
	// Named takes the partition's number from a field.
	Named
	// JavaHash is the key's hashCode.
	JavaHash
	KeyFieldHash
)

// rangeEncoder returns nil unless OrderFields order the keys.
func (s Spec) rangeEncoder() *keyfield.Encoder {
	if len(s.OrderFields.List) == 0 {
		return nil
	}
	return keyfield.NewEncoder(s.OrderFields)
}

// sortsByContent reports whether a pair's sort key is its key's content.
func (s Spec) sortsByContent() bool {
	return len(s.OrderFields.List) == 0 && !s.Aggregates &&
		(s.KeyClass == writable.Text || s.KeyClass == writable.Bytes || s.KeyClass == writable.Typed || s.KeyClass == writable.Opaque)
}

func (s Spec) combinedPartitions() int {
	if s.CombineByPartition {
		return s.Partitions
	}
	return 1
}

// partitionOf returns the function for records whose partition follows from their sort key.
func (s Spec) partitionOf() func(key []byte) int {
	if partitions := s.Partitions; s.Hash == XXHash {
		return func(key []byte) int { return partitioner.Hash(key, partitions) } // The usual way, with fewer calls.
	}
	return func(key []byte) int { return s.partition(writable.Value{Class: s.KeyClass, Content: key}) }
}

func (s *Spec) partition(key writable.Value) int {
	switch {
	case s.Partitions == 1 || s.Hash == Ranges:
		return 0
	case s.Hash == JavaHash:
		return int(key.Hash()&math.MaxInt32) % s.Partitions
	case s.Hash == KeyFieldHash:
		return int(s.HashFields.Hash(textOf(key))&math.MaxInt32) % s.Partitions
	}
	return partitioner.Hash(key.Content, s.Partitions)
}

func textOf(v writable.Value) []byte {
	if v.Class == writable.Text {
		return v.Content
	}
	return v.AppendText(nil)
}
