// Package record frames records as the bytes that scripts read and print. Records
// travel in blocks, and are taken apart only where their keys or types matter.
package record

import (
	"bytes"
	"encoding/binary"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// A Framing is one way to lay records out in a stream.
type Framing uint8

const (
	// Lines are passed on unchanged. A pair is written as key, separator and value,
	// in their text forms and with line breaks escaped.
	Lines Framing = iota
	// Pairs are lines that are cut into key and value and joined again, so a separator
	// is always written. Nothing is escaped, and a lone CR ends a line.
	Pairs
	// Keys and Values are Pairs with one half left out.
	Keys
	Values
	// Printed is Pairs for people: binary values are in hex, and a null half is left out.
	Printed
	// RawBytes is key, then value, each a 4-byte length and its bytes.
	RawBytes
	// TypedBytes is key, then value, each one typed-bytes object.
	TypedBytes
	// Classed is RawBytes with each half's class before it, for when no script is in between.
	Classed
)

// A Wire is a framing and its settings.
type Wire struct {
	Framing   Framing `json:",omitempty"`
	Separator string  `json:",omitempty"`
	// KeyFields is how many fields of a line form the key; less than 1 means 1.
	KeyFields int `json:",omitempty"`
	// Escape gives Printed the escapes of Lines.
	Escape bool `json:",omitempty"`
	// Offsets puts each input record's byte offset first on its line.
	Offsets bool `json:",omitempty"`
}

// IsText reports whether each record is one line.
func (w Wire) IsText() bool { return w.Framing < RawBytes }

// Each takes a block of whole records apart.
func (w Wire) Each(block []byte, visit func(key, value writable.Value) error) error {
	separator := []byte(w.Separator)
	for len(block) > 0 {
		var key, value writable.Value
		key, value, block = w.next(block, separator)
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

// Next takes the first record off a block of whole records.
func (w Wire) Next(block []byte) (key, value writable.Value, rest []byte) {
	return w.next(block, []byte(w.Separator))
}

func (w Wire) next(block, separator []byte) (key, value writable.Value, rest []byte) {
	if !w.IsText() {
		key, block = w.NextBinary(block)
		value, block = w.NextBinary(block)
		return key, value, block
	}
	end := bytes.IndexByte(block, '\n')
	if w.Framing == Keys {
		key.Content, value.Class = block[:end], writable.Null
	} else {
		key.Content, value.Content = CutKey(block[:end], separator, w.KeyFields)
	}
	return key, value, block[end+1:]
}

// CutKey cuts a line at its nth separator. With fewer, the whole line is the key.
func CutKey(line, separator []byte, n int) (key, value []byte) {
	for at := 0; ; n-- {
		i := bytes.Index(line[at:], separator)
		if i < 0 {
			return line, nil
		}
		if at += i + len(separator); n <= 1 {
			return line[:at-len(separator)], line[at:]
		}
	}
}

// Classes returns the classes of the pairs that the wire carries. Classed carries any.
func (w Wire) Classes() (key, value writable.Class) {
	switch w.Framing {
	case RawBytes:
		return writable.Bytes, writable.Bytes
	case TypedBytes:
		return writable.Typed, writable.Typed
	case Keys:
		return writable.Text, writable.Null
	}
	return writable.Text, writable.Text
}

// NextBinary takes a key or value off a block that a Splitter has checked.
func (w Wire) NextBinary(block []byte) (value writable.Value, rest []byte) {
	class := writable.Bytes
	switch w.Framing {
	case TypedBytes:
		n, _ := writable.TypedLen(block)
		return writable.Value{Class: writable.Typed, Content: block[:n]}, block[n:]
	case Classed:
		class, block = writable.Class(block[0]), block[1:]
	}
	end := 4 + int(binary.BigEndian.Uint32(block))
	return writable.Value{Class: class, Content: block[4:end]}, block[end:]
}

// Append appends a pair as one record.
func (w Wire) Append(dst []byte, key, value writable.Value) []byte {
	if !w.IsText() {
		return w.AppendBinary(w.AppendBinary(dst, key), value)
	}
	switch withKey, withValue := w.halves(key, value); {
	case withKey && withValue:
		dst = w.appendText(append(w.appendText(dst, key), w.Separator...), value)
	case withKey:
		dst = w.appendText(dst, key)
	case withValue:
		dst = w.appendText(dst, value)
	default:
		return dst
	}
	return append(dst, '\n')
}

// halves reports which halves of a pair are on its line.
func (w Wire) halves(key, value writable.Value) (withKey, withValue bool) {
	if w.Framing == Printed {
		return key.Class != writable.Null, value.Class != writable.Null
	}
	return w.Framing != Values, w.Framing != Keys
}

// AppendBinary appends a key or value in a binary framing.
func (w Wire) AppendBinary(dst []byte, v writable.Value) []byte {
	if w.Framing == TypedBytes {
		return v.AppendTyped(dst)
	}
	return append(w.AppendHead(dst, v), v.Content...)
}

// AppendHead appends what a binary framing has before a value's content.
func (w Wire) AppendHead(dst []byte, v writable.Value) []byte {
	switch {
	case w.Framing == TypedBytes:
		return v.AppendTypedHead(dst)
	case w.Framing == Classed:
		dst = append(dst, byte(v.Class))
	case v.Class != writable.Bytes && v.Class != writable.Typed:
		return v.AppendPrefix(binary.BigEndian.AppendUint32(dst, uint32(v.StoredLen())))
	}
	return binary.BigEndian.AppendUint32(dst, uint32(len(v.Content)))
}

func (w Wire) escapes() bool { return w.Framing == Lines || w.Escape }

// showsHex reports whether a line has the class's content in hex.
func (w Wire) showsHex(c writable.Class) bool {
	return c == writable.Opaque || c == writable.Bytes && !w.passesRaw(c)
}

// passesRaw reports whether a line has a binary class's content as it is. To Hadoop, typed bytes are bytes.
func (w Wire) passesRaw(c writable.Class) bool {
	return (c == writable.Bytes || c == writable.Typed) && w.Framing != Lines && w.Framing != Printed
}

func (w Wire) appendText(dst []byte, v writable.Value) []byte {
	switch {
	case v.Class == writable.Text && w.escapes():
		return appendEscaped(dst, v.Content)
	case v.Class == writable.Typed && w.escapes():
		start := len(dst)
		dst = v.AppendText(dst)
		if bytes.ContainsAny(dst[start:], "\n\\") {
			dst = appendEscaped(dst[:start], bytes.Clone(dst[start:]))
		}
		return dst
	case v.Class == writable.Text, w.passesRaw(v.Class):
		return append(dst, v.Content...)
	}
	return v.AppendText(dst)
}

// AppendUnescaped undoes the escapes of Lines. Any other backslash stands for itself.
func AppendUnescaped(dst, content []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(content, []byte{'\\'})
		switch dst = append(dst, plain...); {
		case !found:
			return dst
		case len(rest) > 0 && rest[0] == 'n':
			dst, content = append(dst, '\n'), rest[1:]
		default:
			dst, content = append(dst, '\\'), bytes.TrimPrefix(rest, []byte{'\\'})
		}
	}
}

func appendEscaped(dst, content []byte) []byte {
	if bytes.IndexByte(content, '\n') < 0 && bytes.IndexByte(content, '\\') < 0 {
		return append(dst, content...)
	}
	for _, c := range content {
		switch c {
		case '\n':
			dst = append(dst, `\n`...)
		case '\\':
			dst = append(dst, `\\`...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
