package keyfield

import (
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Hash returns KeyFieldBasedPartitioner's hash: that of the bytes of the ranges or, with
// no ranges, that of the key as a Java string.
func (rs Ranges) Hash(key []byte) int32 {
	if utf8.Valid(key) {
		return rs.hash(key)
	}
	scratch := scratches.Get().(*[]byte)
	*scratch = appendWellFormed((*scratch)[:0], key)
	h := rs.hash(*scratch)
	scratches.Put(scratch)
	return h
}

func (rs *Ranges) hash(key []byte) (h int32) {
	if len(rs.List) == 0 {
		return stringHash(key)
	}
	for i := range rs.List {
		start, end, _ := locate(&rs.List[i], rs.Separator, key)
		h = addBytes(h, key[start:end])
	}
	return h
}

// addBytes takes four steps of h = 31*h + byte at once, which don't wait for each other.
func addBytes(h int32, text []byte) int32 {
	signed := func(b byte) int32 { return int32(int8(b)) }
	for ; len(text) >= 4; text = text[4:] {
		h = 31*31*31*31*h + (31*31*31*signed(text[0]) + 31*31*signed(text[1]) + 31*signed(text[2]) + signed(text[3]))
	}
	for _, b := range text {
		h = 31*h + signed(b)
	}
	return h
}

func stringHash(text []byte) (h int32) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if text = text[size:]; utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			h, r = 31*h+high, low
		}
		h = 31*h + r
	}
	return h
}

// appendWellFormed replaces each ill-formed sequence by U+FFFD, as Java's decoder does:
// one for the longest start of a character, where an encoded surrogate counts as a character.
func appendWellFormed(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			for size < min(len(text), 3) && continues(text[:size+1]) {
				size++
			}
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst
}

func continues(start []byte) bool {
	const surrogateLead = 0xed
	return !utf8.FullRune(start) || start[0] == surrogateLead && !utf8.RuneStart(start[len(start)-1])
}
