package parquet

import (
	"bytes"
	"fmt"
)

// A jsonText is a record that is being read. A number or a word is left for its column to judge,
// which lets a float be NaN, as Python prints it.
type jsonText struct {
	text []byte
	at   int
}

func (j *jsonText) invalid() {
	if j.at >= len(j.text) {
		fail(Misfit("not valid JSON, as the line ends too soon (each record must be on one line)"))
	}
	fail(Misfit(fmt.Sprintf("not valid JSON at byte %d", j.at+1)))
}

// peek passes any blanks, and returns 0 at the end.
func (j *jsonText) peek() byte {
	for ; j.at < len(j.text); j.at++ {
		if c := j.text[j.at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

func (j *jsonText) take(c byte) bool {
	found := j.peek() == c
	if found {
		j.at++
	}
	return found
}

// open and next report whether an item or a member follows.
func (j *jsonText) open(closer byte) bool {
	j.at++
	return !j.take(closer)
}

func (j *jsonText) next(closer byte) bool {
	more := j.take(',')
	if !more && !j.take(closer) {
		j.invalid()
	}
	return more
}

func (j *jsonText) name() (raw []byte, escaped bool) {
	if j.peek() != '"' {
		j.invalid()
	}
	if raw, escaped = j.value(); !j.take(':') {
		j.invalid()
	}
	return raw, escaped
}

var endsWord = [256]bool{',': true, ']': true, '}': true, ' ': true, '\t': true, '\r': true, '\n': true}

// value passes any value. Of an array or an object it only finds the end.
func (j *jsonText) value() (raw []byte, escaped bool) {
	first, start := j.peek(), j.at
	switch first {
	case '"':
		escaped = j.passString()
	case '[', '{':
		j.passNested()
	default:
		for j.at < len(j.text) && !endsWord[j.text[j.at]] {
			j.at++
		}
	}
	if j.at == start {
		j.invalid()
	}
	return j.text[start:j.at], escaped
}

func (j *jsonText) passNested() {
	for depth := 0; ; {
		switch j.peek() {
		case 0:
			j.invalid()
		case '"':
			j.passString()
			continue
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if j.at++; depth == 0 {
			return
		}
	}
}

func (j *jsonText) passString() (escaped bool) {
	text, at := j.text, j.at+1
	for ; at < len(text); at++ {
		if text[at] == '"' {
			j.at = at + 1
			return escaped
		}
		if text[at] != '\\' {
			continue
		}
		if at, escaped = at+1, true; !isEscape(text[at:]) {
			break
		}
	}
	j.at = at
	j.invalid()
	return false
}

// isEscape is given what follows a backslash.
func isEscape(rest []byte) bool {
	if len(rest) > 4 && rest[0] == 'u' {
		return len(bytes.TrimLeft(rest[1:5], "0123456789abcdefABCDEF")) == 0
	}
	return len(rest) > 0 && bytes.IndexByte([]byte(`"\/bfnrt`), rest[0]) >= 0
}
