package tally

import (
	"slices"
)

// A Kind is something odd that doesn't fail a job, but that its user should hear of.
type Kind string

// The kinds of warning.
const (
	ShortLines        Kind = "short-lines"
	NotNumbers        Kind = "not-numbers"
	PartNumbers       Kind = "part-numbers"
	MinusInfinity     Kind = "minus-infinity"
	EmptyRows         Kind = "empty-rows"
	RepeatedHeaders   Kind = "repeated-headers"
	DoubtfulSeparator Kind = "doubtful-separator"
	RecordAsHeader    Kind = "record-as-header"
	SwallowedRows     Kind = "swallowed-rows"
	TextAmongNumbers  Kind = "text-among-numbers"
	LongRecords       Kind = "long-records"
	ShortRecord       Kind = "short-record"
	OnlyCR            Kind = "only-cr"
	CutCSV            Kind = "cut-csv"
	CutQuotes         Kind = "cut-quotes"
	PackedCSV         Kind = "packed-csv"
	Scattered         Kind = "scattered"
	NoEndMarker       Kind = "no-end-marker"
	MaybeChanged      Kind = "maybe-changed"
	UnsortedCombiner  Kind = "unsorted-combiner"
	UnreadInput       Kind = "unread-input"
	Abandoned         Kind = "abandoned-process"
	DroppedOutput     Kind = "dropped-output"
	DroppedSideFiles  Kind = "dropped-side-files"
)

// isPerFile reports whether the example is a file that may be damaged, and so must not go unnamed.
func (k Kind) isPerFile() bool { return k == NoEndMarker || k == MaybeChanged }

// A Warning counts one kind, and keeps the first example.
type Warning struct {
	Kind    Kind
	Count   int64
	Example string `json:",omitempty"`
}

// Warnings hold each kind once, or once for each file.
type Warnings []Warning

// Note counts n more of a kind. It asks for an example only where it needs one.
func (w *Warnings) Note(kind Kind, n int64, example func() string) {
	if n == 0 {
		return
	}
	same := func(known Warning) bool {
		return known.Kind == kind && (!kind.isPerFile() || known.Example == example())
	}
	if i := slices.IndexFunc(*w, same); i >= 0 {
		(*w)[i].Count += n
		return
	}
	*w = append(*w, Warning{kind, n, example()})
}

// Add adds other to w.
func (w *Warnings) Add(other Warnings) {
	for _, more := range other {
		w.Note(more.Kind, more.Count, func() string { return more.Example })
	}
}
