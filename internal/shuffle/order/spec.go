// Package order encodes a line's fields, once, into a key whose bytes compare in
// the order that the user asked for. One sort and one merge then serve every order.
package order

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Field is one column of an order. Fields count from 1.
type Field struct {
	Number  int
	Numeric bool `json:",omitempty"`
	Reverse bool `json:",omitempty"`
}

// A Spec says how lines group and sort. With neither Key nor Sort, both go by field 1.
type Spec struct {
	Separator string
	Key       []int   `json:",omitempty"`
	Sort      []Field `json:",omitempty"`
}

// MaxField is the highest field number.
const MaxField = 100_000

var fieldPattern = regexp.MustCompile(`^([0-9]+)(|n|r|nr|rn)$`)

// ParseSort reads "3nr,4".
func ParseSort(list string) ([]Field, error) {
	var fields []Field
	for item := range strings.SplitSeq(list, ",") {
		match := fieldPattern.FindStringSubmatch(strings.TrimSpace(item))
		if match == nil {
			return nil, fmt.Errorf("%q is not a field; give a number from 1, then n for numeric or r for reversed, as in 3nr,4", item)
		}
		number, err := strconv.Atoi(match[1])
		if err != nil || number < 1 || number > MaxField {
			return nil, fmt.Errorf("there is no field %s; fields count from 1 to %d", match[1], MaxField)
		}
		if slices.ContainsFunc(fields, func(f Field) bool { return f.Number == number }) {
			return nil, fmt.Errorf("field %d is named twice; this is a list of fields, not a range as in sort -k", number)
		}
		fields = append(fields, Field{number, strings.Contains(match[2], "n"), strings.Contains(match[2], "r")})
	}
	return fields, nil
}

// ParseKey reads "1,2".
func ParseKey(list string) ([]int, error) {
	if strings.Trim(list, "0123456789, ") != "" {
		return nil, fmt.Errorf("give field numbers from 1, as in 1,2; n and r belong in --sort")
	}
	fields, err := ParseSort(list)
	return numbers(fields), err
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
	case len(s.Key) > 0:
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
		if !slices.ContainsFunc(columns, func(f Field) bool { return f.Number == number && !f.Numeric }) {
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
