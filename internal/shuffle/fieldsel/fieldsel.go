// Package fieldsel makes new keys and values from the fields of old ones, as Hadoop's
// FieldSelectionMapReduce does.
package fieldsel

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// A Source is the text that is cut into fields.
type Source uint8

const (
	// MapValue is a mapper's value alone.
	MapValue Source = iota + 1
	// MapPair is a mapper's key and value with nothing between them.
	MapPair
	// ReducePair is a reducer's key, the separator and a value.
	ReducePair
)

// A Span is the fields from First to Last, counted from 0.
type Span struct{ First, Last int }

// A Spec says which fields to select. The zero Spec stands for no selection.
type Spec struct {
	Source Source `json:",omitempty"`
	// Separator is a regular expression where it cuts, and plain text where it joins.
	Separator  string `json:",omitempty"`
	Key, Value []Span `json:",omitempty"`
	// HasRest ends the value with every field from Rest on.
	HasRest bool `json:",omitempty"`
	Rest    int  `json:",omitempty"`
}

// maxField bounds the separators that a span of absent fields can add to each record.
const maxField = 100_000

// Parse reads KEYS:VALUES, each a list such as "0,2-4,6-". An open span counts only among the values.
func Parse(lists, separator string, source Source) (Spec, error) {
	if _, err := regexp.Compile(separator); err != nil {
		return Spec{}, fmt.Errorf("the separator %q is read as a regular expression: %w", separator, err)
	}
	spec := Spec{Source: source, Separator: separator}
	halves := strings.Split(lists+":", ":")
	var err error
	if spec.Key, _, err = parseList(halves[0]); err != nil {
		return Spec{}, err
	}
	var rest int
	if spec.Value, rest, err = parseList(halves[1]); err != nil {
		return Spec{}, err
	}
	spec.HasRest, spec.Rest = rest >= 0, max(rest, 0)
	return spec, nil
}

func parseList(list string) (spans []Span, rest int, err error) {
	rest = -1
	for item := range strings.SplitSeq(list, ",") {
		if item == "" {
			continue
		}
		from, to, isSpan := strings.Cut(item, "-")
		if !isSpan {
			to = from
		}
		first, firstOK := fieldNumber(from)
		last, lastOK := fieldNumber(to)
		switch {
		case !firstOK || !lastOK:
			return nil, 0, fmt.Errorf("%q is not N, N-M or N-, with fields from 0 to %d", item, maxField)
		case to == "":
			rest = first
		case first <= last:
			spans = append(spans, Span{first, last})
		}
	}
	return spans, rest, nil
}

func fieldNumber(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, text == "" || err == nil && 0 <= n && n <= maxField
}

// IsSet reports whether s came from Parse.
func (s Spec) IsSet() bool { return s.Source != 0 }

// SelectsNothing reports whether every record would come out empty.
func (s Spec) SelectsNothing() bool { return len(s.Key)+len(s.Value) == 0 && !s.HasRest }

// A Selector applies a Spec. It is not safe for concurrent use.
type Selector struct {
	spec             Spec
	literal          []byte
	pattern          *regexp.Regexp // nil if the separator matches only literal
	fields           [][]byte
	line, key, value []byte
}

// New returns a selector for a Spec that is set.
func (s Spec) New() *Selector {
	pattern := regexp.MustCompile(s.Separator)
	if literal, whole := pattern.LiteralPrefix(); whole && literal != "" && !strings.ContainsAny(s.Separator, "^$") {
		return &Selector{spec: s, literal: []byte(literal)}
	}
	return &Selector{spec: s, pattern: pattern}
}

// Apply returns the selected pair, which is valid until the next call. A half with no
// fields is null in a reducer. In a mapper it is empty, and a value without a key becomes the key.
func (s *Selector) Apply(key, value writable.Value) (newKey, newValue writable.Value) {
	s.line = s.line[:0]
	if s.spec.Source != MapValue {
		s.line = key.AppendText(s.line)
	}
	if s.spec.Source == ReducePair {
		s.line = append(s.line, s.spec.Separator...)
	}
	s.line = value.AppendText(s.line)
	s.cut(s.line)

	s.key = s.appendSpans(s.key[:0], s.spec.Key...)
	s.value = s.appendSpans(s.value[:0], s.spec.Value...)
	if s.spec.HasRest {
		s.value = s.appendSpans(s.value, Span{s.spec.Rest, len(s.fields) - 1})
	}
	newKey, newValue = s.finish(s.key, len(s.spec.Key) > 0), s.finish(s.value, len(s.spec.Value) > 0 || s.spec.HasRest)
	if s.spec.Source != ReducePair && len(s.spec.Key) == 0 {
		return newValue, newKey
	}
	return newKey, newValue
}

// cut splits as Java does, dropping empty fields from the end.
func (s *Selector) cut(line []byte) {
	s.fields = s.fields[:0]
	if s.pattern == nil {
		for more := true; more; {
			var field []byte
			field, line, more = bytes.Cut(line, s.literal)
			s.fields = append(s.fields, field)
		}
	} else {
		start := 0
		for _, match := range s.pattern.FindAllIndex(line, -1) {
			if match[1] > 0 {
				s.fields, start = append(s.fields, line[start:match[0]]), match[1]
			}
		}
		s.fields = append(s.fields, line[start:])
	}
	for len(s.fields) > 0 && len(s.fields[len(s.fields)-1]) == 0 {
		s.fields = s.fields[:len(s.fields)-1]
	}
}

// appendSpans puts a separator after every field.
func (s *Selector) appendSpans(dst []byte, spans ...Span) []byte {
	for _, span := range spans {
		for i := span.First; i <= span.Last; i++ {
			if i < len(s.fields) {
				dst = append(dst, s.fields[i]...)
			}
			dst = append(dst, s.spec.Separator...)
		}
	}
	return dst
}

func (s *Selector) finish(joined []byte, selected bool) writable.Value {
	if !selected && s.spec.Source == ReducePair {
		return writable.Value{Class: writable.Null, Content: joined}
	}
	return writable.Value{Class: writable.Text, Content: joined[:max(len(joined)-len(s.spec.Separator), 0)]}
}
