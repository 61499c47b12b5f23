package fields

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// A Kind is the type of a value. Those of JSON are in the order in which they sort.
type Kind uint8

// The kinds.
const (
	Missing Kind = iota
	Null
	False
	True
	Number
	String
	Array
	Object
	// Text is a numbered field, a cell of CSV or a whole record.
	Text
)

// A Value is one field of the record that a Picker has last loaded.
type Value struct {
	Kind Kind
	// Raw is the field as the record spells it, with any quotes.
	Raw []byte
	// Start is where Raw starts in the record.
	Start int

	// quoted is set if Raw is in quotes, and escaped if its text is not simply what is between them.
	quoted, escaped bool
	decoded         []byte
}

// Text returns the content of a string or a cell, and any other value as it is spelt.
func (v *Value) Text() []byte {
	switch {
	case v.escaped:
		v.decoded = v.AppendText(slices.Grow(v.decoded[:0], len(v.Raw)))
		return v.decoded
	case v.quoted:
		return v.Raw[1 : len(v.Raw)-1]
	}
	return v.Raw
}

// AppendText appends Text, and makes no other copy of it, since it may be most of a long record.
func (v *Value) AppendText(dst []byte) []byte {
	switch {
	case v.escaped && v.Kind == String:
		return AppendUnescaped(dst, v.Raw[1:len(v.Raw)-1])
	case v.escaped:
		return appendUnquoted(dst, v.Raw)
	}
	return append(dst, v.Text()...)
}

// IsEscaped reports whether Text has to be decoded.
func (v *Value) IsEscaped() bool { return v.escaped }

// TextStart returns where Text lies in the record, or -1 if it had to be decoded.
func (v *Value) TextStart() int {
	switch {
	case v.escaped:
		return -1
	case v.quoted:
		return v.Start + 1
	}
	return v.Start
}

// IsPlain reports whether Text alone tells how the value is spelt: bare, or as a JSON string with no escapes.
func (v *Value) IsPlain() bool { return v.Kind == Text && !v.quoted || v.Kind == String && !v.escaped }

func (v *Value) set(kind Kind, record []byte, start, end int, quoted, escaped bool) {
	v.Kind, v.Raw, v.Start, v.quoted, v.escaped = kind, record[start:end], start, quoted, escaped
}

func (v *Value) unset() { v.Kind, v.Raw, v.quoted, v.escaped = Missing, nil, false, false }

// AppendUnescaped appends the text of a valid JSON string, given without its quotes. Half a
// surrogate pair is encoded as if it were a character, so that different ones stay different.
func AppendUnescaped(dst, content []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(content, []byte{'\\'})
		dst = append(dst, plain...)
		if !found {
			return dst
		}
		if rest[0] != 'u' {
			dst, content = append(dst, escapes[rest[0]]), rest[1:]
			continue
		}
		r := hexRune(rest[1:])
		content = rest[5:]
		if utf16.IsSurrogate(r) && bytes.HasPrefix(content, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, hexRune(content[2:])); pair != utf8.RuneError {
				r, content = pair, content[6:]
			}
		}
		if utf16.IsSurrogate(r) {
			dst = append(dst, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
}

// escapes gives the byte that each letter stands for after a backslash, or 0.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexRune reads four hex digits, and returns -1 if they are not there.
func hexRune(digits []byte) rune {
	if len(digits) < 4 {
		return -1
	}
	n, err := strconv.ParseUint(string(digits[:4]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}

// CutSign takes a plus or a minus off the start of a field.
func CutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// CutDigits takes the decimal digits off the start of a field.
func CutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}
