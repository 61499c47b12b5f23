package keyfield

import (
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Hash returns KeyFieldBasedPartitioner's hash: that of the bytes of the ranges or, with
// no ranges, that of the key as a Java string.
func (rs Ranges) Hash(key []byte) (h int32) {
	if !utf8.Valid(key) {
		scratch := scratches.Get().(*[]byte)
		defer scratches.Put(scratch)
		*scratch = appendWellFormed((*scratch)[:0], key)
		key = *scratch
	}
	if len(rs.List) == 0 {
		return stringHash(key)
	}
	for _, r := range rs.List {
		start, end, _ := rs.locate(r, key)
		for _, b := range key[start:end] {
			h = 31*h + int32(int8(b))
		}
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
