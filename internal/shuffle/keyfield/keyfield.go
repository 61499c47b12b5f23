// Package keyfield orders and hashes keys by ranges of their fields, given as the -k
// options of Hadoop's KeyFieldBasedComparator and KeyFieldBasedPartitioner.
package keyfield

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Ranges are the parts of a key that matter, most significant first.
type Ranges struct {
	Separator string  `json:",omitempty"`
	List      []Range `json:",omitempty"`
}

// A Position is a byte of a field. Both count from 1.
type Position struct{ Field, Byte int }

// A Range includes both its ends. A zero To.Field means the end of the key, and a zero
// To.Byte the end of the field.
type Range struct {
	From, To Position
	Numeric  bool `json:",omitempty"`
	Reverse  bool `json:",omitempty"`
}

var rangePattern = regexp.MustCompile(`^(\d{1,9})(?:\.(\d{1,9}))?[nr]*(?:,(\d{1,9})(?:\.(\d{1,9}))?[nr]*)?$`)

// Parse reads options such as "-k2,2nr -k1.3". Empty options give no ranges.
func Parse(options, separator string) (Ranges, error) {
	ranges, _, err := parse(options)
	return Ranges{separator, ranges}, err
}

// Ignored returns the words of options that have no effect.
func Ignored(options string) []string {
	_, ignored, _ := parse(options)
	return ignored
}

func parse(options string) (list []Range, ignored []string, err error) {
	if options == "" {
		return nil, nil, nil
	}
	whole := Range{From: Position{1, 1}}
	words := strings.Fields(options)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-k" && i+1 < len(words) {
			i++
			word += words[i]
		}
		switch {
		case word == "-n", word == "-r", word == "-nr":
			whole.addFlags(word)
		case len(word) > 2 && word[:2] == "-k":
			r, err := parseRange(word[2:])
			if err != nil {
				return nil, nil, err
			}
			list = append(list, r)
		default:
			ignored = append(ignored, word)
		}
	}
	if len(list) == 0 {
		return []Range{whole}, ignored, nil
	}
	for i := range list {
		if r := &list[i]; !r.Numeric && !r.Reverse {
			r.Numeric, r.Reverse = whole.Numeric, whole.Reverse
		}
	}
	return list, ignored, nil
}

func parseRange(spec string) (Range, error) {
	match := rangePattern.FindStringSubmatch(spec)
	if match == nil {
		return Range{}, fmt.Errorf("%q is not of the form -kF[.C][nr][,F[.C][nr]], as in -k2,2nr", "-k"+spec)
	}
	number := func(group, absent int) int {
		if n, err := strconv.Atoi(match[group]); err == nil {
			return n
		}
		return absent
	}
	r := Range{From: Position{max(number(1, 1), 1), number(2, 1)}, To: Position{number(3, 0), number(4, 0)}}
	if r.From.Byte == 0 {
		return Range{}, fmt.Errorf("%q starts at character 0, but characters count from 1", "-k"+spec)
	}
	r.addFlags(spec)
	return r, nil
}

func (r *Range) addFlags(word string) {
	r.Numeric = r.Numeric || strings.Contains(word, "n")
	r.Reverse = r.Reverse || strings.Contains(word, "r")
}

// locate returns where a range lies in key. It is missing if it starts at or past the key's end.
func locate(r *Range, separator string, key []byte) (start, end int, found bool) {
	field, found := skip(separator, key, 0, r.From.Field-1)
	if start = field + r.From.Byte - 1; !found || start >= len(key) {
		return 0, 0, false
	}
	if r.To.Field >= r.From.Field {
		field, found = skip(separator, key, field, r.To.Field-r.From.Field)
	} else {
		field, found = skip(separator, key, 0, r.To.Field-1)
	}
	end = len(key)
	switch {
	case r.To.Field == 0 || !found:
	case r.To.Byte > 0:
		end = min(end, field+r.To.Byte)
	default:
		if length := index(separator, key[field:]); length >= 0 {
			end = field + length
		}
	}
	return start, max(start, end), true
}

// skip returns the start of the field that is count fields after the one at key[at:].
func skip(separator string, key []byte, at, count int) (int, bool) {
	for ; count > 0; count-- {
		length := index(separator, key[at:])
		if length < 0 {
			return 0, false
		}
		at += length + len(separator)
	}
	return at, true
}

func index(separator string, text []byte) int {
	if len(separator) == 1 {
		return bytes.IndexByte(text, separator[0])
	}
	return bytes.Index(text, []byte(separator))
}
