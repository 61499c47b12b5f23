package order

import (
	"bytes"
	"slices"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// AppendPicked appends the sort key of a record that a Picker has cut. The numbers of the
// encoder's fields then count among the values, from 1.
func (e *Encoder) AppendPicked(dst []byte, values []fields.Value, flaws *Flaws) []byte {
	for _, column := range e.columns {
		start, v := len(dst), &values[column.Number-1]
		switch {
		case column.Numeric && len(v.Raw) == 0, column.Numeric && v.Kind == fields.Null:
			dst = append(dst, notNumber, 0) // No value is no flaw.
		case column.Numeric:
			dst = appendNumber(dst, v.Text(), flaws)
		case column.Natural && v.Kind == fields.String:
			dst = appendNatural(append(dst, tagOf(v.Kind)), v.Text())
		case column.Natural && v.Kind == fields.Text:
			dst = appendNatural(dst, v.Text())
		case v.Kind == fields.Missing && !e.ofJSON:
			dst = append(dst, 0)
		default:
			dst = AppendValue(dst, v)
			flaws.MinusInfinity = flaws.MinusInfinity || v.Kind == fields.String && string(v.Raw) == `"-Infinity"`
		}
		if column.Reverse {
			Reverse(dst[start:])
		}
	}
	return dst
}

// FirstTextColumn returns the field that a sort key starts with as it stands, from 0, or -1.
func (e *Encoder) FirstTextColumn() int {
	if len(e.columns) == 0 || e.columns[0] != (Field{Number: e.columns[0].Number}) {
		return -1
	}
	return e.columns[0].Number - 1
}

// tagOf returns the byte that starts the column of a JSON value. It is above endOfList.
func tagOf(kind fields.Kind) byte { return 1 + byte(max(kind, fields.Null)) }

const endOfList = 1

// AppendValue appends a column that compares as a value does: text by its bytes, and JSON as in jq.
func AppendValue(dst []byte, v *fields.Value) []byte {
	switch v.Kind {
	case fields.Text:
		return appendText(dst, v)
	case fields.Array, fields.Object:
		tokens := fields.NewTokens(v.Raw)
		return AppendBytes(dst, appendNested(nil, tokens.Next(), tokens))
	case fields.String:
		return appendText(append(dst, tagOf(v.Kind)), v)
	case fields.Number:
		return appendNumber(append(dst, tagOf(v.Kind)), v.Raw, &Flaws{})
	}
	return append(dst, tagOf(v.Kind), 0)
}

// appendText decodes straight into the column, unless the text has bytes that a column must escape.
func appendText(dst []byte, v *fields.Value) []byte {
	if v.IsEscaped() {
		column := v.AppendText(dst)
		if text := column[len(dst):]; bytes.IndexByte(text, 0) < 0 && bytes.IndexByte(text, 1) < 0 {
			return append(column, 0)
		}
	}
	return AppendBytes(dst, v.Text())
}

// appendNested appends the value that starts with a token. Arrays compare element by element.
// Objects compare by their sorted names, and then by their values in that order.
func appendNested(dst []byte, first fields.Value, tokens *fields.Tokens) []byte {
	if first.Kind != fields.Array && first.Kind != fields.Object {
		return AppendValue(dst, &first)
	}
	dst = append(dst, tagOf(first.Kind))
	type member struct{ name, value []byte }
	var members []member
	for next := tokens.Next(); next.Kind != fields.Missing; next = tokens.Next() {
		if first.Kind == fields.Array {
			dst = appendNested(dst, next, tokens)
		} else {
			members = append(members, member{AppendValue(nil, &next), appendNested(nil, tokens.Next(), tokens)})
		}
	}
	slices.Reverse(members) // Of two members with one name, the last counts.
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	members = slices.CompactFunc(members, func(a, b member) bool { return bytes.Equal(a.name, b.name) })
	for _, m := range members {
		dst = append(dst, m.name...)
	}
	dst = append(dst, endOfList)
	for _, m := range members {
		dst = append(dst, m.value...)
	}
	return dst
}

// appendNatural appends a column in which each run of digits compares as a number, and comes
// before any other text.
func appendNatural(dst, text []byte) []byte {
	const escape, number = 1, 1
	for len(text) > 0 {
		digits, rest := fields.CutDigits(text)
		switch {
		case len(digits) > 0:
			digits = bytes.TrimLeft(digits, "0")
			dst = append(dst, escape, number)
			length := len(digits) + 1
			for ; length >= 0xff; length -= 0xfe {
				dst = append(dst, 0xff)
			}
			dst, text = append(append(dst, byte(length)), digits...), rest
		case text[0] <= escape:
			dst, text = append(dst, escape, number+1+text[0]), text[1:]
		default:
			dst, text = append(dst, text[0]), text[1:]
		}
	}
	return append(dst, 0)
}

// Canonical returns the one spelling of a JSON number, such as 1 for 1.0, unless that would be long.
func Canonical(number []byte) []byte {
	n, _, _ := ScanNumber(number)
	if max(n.Exponent, -n.Exponent) > shortExponents {
		return number
	}
	column := n.AppendColumn(nil)
	return appendPlain(nil, column[:len(column)-1], false)
}
