// Package order encodes a line's fields, once, into a key whose bytes compare in
// the order that the user asked for. One sort and one merge then serve every order.
package order

import (
	"slices"
)

// A Field is one column of an order. Fields count from 1.
type Field struct {
	Number  int
	Numeric bool `json:",omitempty"`
	Reverse bool `json:",omitempty"`
	// Natural applies only to picked fields.
	Natural bool `json:",omitempty"`
}

// A Spec says how lines group and sort. With neither Key nor Sort, both go by field 1.
type Spec struct {
	Separator string
	Key       []int   `json:",omitempty"`
	Sort      []Field `json:",omitempty"`
	// OneGroup puts all records in one group, which Sort orders. OfJSON says that the fields are
	// values of JSON. Both apply only to picked fields.
	OneGroup, OfJSON bool `json:",omitempty"`
}

func numbers(fields []Field) (list []int) {
	for _, f := range fields {
		list = append(list, f.Number)
	}
	return list
}

// KeyFields returns the fields that group and partition.
func (s Spec) KeyFields() []int {
	switch {
	case len(s.Key) > 0, s.OneGroup:
		return s.Key
	case len(s.Sort) > 0:
		return numbers(s.Sort)
	}
	return []int{1}
}

// IsFirstField reports whether the sort key is the line's first field as it stands.
func (s Spec) IsFirstField() bool {
	columns, _ := s.columns()
	return slices.Equal(columns, []Field{{Number: 1}})
}

// columns returns what the sort key is made of, and how many of those make the group.
// Groups are ordered by the key's fields that Sort names, then by the bytes of each
// that could still differ; the rest of Sort orders the records of a group.
func (s Spec) columns() (columns []Field, group int) {
	if s.OneGroup {
		return s.Sort, 0
	}
	if len(s.Key) == 0 && len(s.Sort) > 0 {
		return s.Sort, len(s.Sort)
	}
	var within []Field
	for _, f := range s.Sort {
		if slices.Contains(s.Key, f.Number) {
			columns = append(columns, f)
		} else {
			within = append(within, f)
		}
	}
	for _, number := range s.KeyFields() {
		if !slices.ContainsFunc(columns, func(f Field) bool { return f.Number == number && !f.Numeric && !f.Natural }) {
			columns = append(columns, Field{Number: number})
		}
	}
	return append(columns, within...), len(columns)
}

// SortsWithinGroups reports whether the records of one group can differ in their sort keys.
func (s Spec) SortsWithinGroups() bool {
	columns, group := s.columns()
	return group < len(columns)
}

// HasSpellings reports whether the records of one group can differ in the text of their key fields.
func (s Spec) HasSpellings() bool {
	return s.OfJSON || len(s.Key) == 0 && slices.ContainsFunc(s.Sort, func(f Field) bool { return f.Numeric || f.Natural })
}
