package fields

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// MaxDepth is how deep the arrays and objects of a record may nest.
const MaxDepth = 1000

// A node is a place in a record that some paths lead to or through.
type node struct {
	step
	children []*node
	// lengths has a bit for the length, modulo 64, of each child's name. It rules out most names at once.
	lengths uint64
	// own are the values of the paths that end here, and below those of the paths that go on.
	own, below []*Value
}

func (n *node) add(steps []step, value *Value) {
	if len(steps) == 0 {
		n.own = append(n.own, value)
		return
	}
	n.below, n.lengths = append(n.below, value), n.lengths|1<<(len(steps[0].name)%64)
	for _, child := range n.children {
		if child.step == steps[0] {
			child.add(steps[1:], value)
			return
		}
	}
	n.children = append(n.children, &node{step: steps[0]})
	n.children[len(n.children)-1].add(steps[1:], value)
}

// A scanner checks a line of JSON and finds the values of some paths, in one pass. Its methods
// take the position at which something starts, and return that of its end, or invalid.
type scanner struct {
	line    []byte
	escaped bool // the latest string has an escape
	name    []byte
	faultAt int
	tooDeep bool
}

const invalid = -1

func (s *scanner) load(line []byte, root *node) error {
	s.line, s.tooDeep = line, false
	end := s.value(s.blanks(0), root, 0)
	if end != invalid && s.blanks(end) < len(line) {
		end = s.fail(s.blanks(end))
	}
	switch {
	case end != invalid:
		return nil
	case s.tooDeep:
		return fmt.Errorf("the JSON nests more than %d deep", MaxDepth)
	case s.faultAt > 0 && s.faultAt < len(line) && line[s.faultAt-1] == '\r':
		return errors.New(`not valid JSON, as more follows a CR; if lines end in CR alone, add --record-delimiter '\r'`)
	case string(bytes.TrimSpace(line)) == "[":
		return errors.New(`not valid JSON Lines, as an array starts here and goes on in the next line; give --input-format json-array`)
	case s.faultAt >= len(line):
		return errors.New("not valid JSON, as the line ends too soon (each record must be on one line)")
	}
	return fmt.Errorf("not valid JSON at byte %d", s.faultAt+1)
}

func (s *scanner) fail(at int) int {
	s.faultAt = at
	return invalid
}

func (s *scanner) blanks(at int) int {
	for at < len(s.line) && s.line[at] <= ' ' && isBlank[s.line[at]] {
		at++
	}
	return at
}

var isBlank = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

func (s *scanner) peek(at int) byte {
	if at < len(s.line) {
		return s.line[at]
	}
	return 0
}

// value passes any value. n is nil if no path leads there.
func (s *scanner) value(at int, n *node, depth int) (end int) {
	if n != nil {
		for _, v := range n.below {
			v.unset() // Of two members with one name, the last counts.
		}
	}
	var kind Kind
	first := s.peek(at)
	if depth == MaxDepth && (first == '{' || first == '[') {
		s.tooDeep = true
		return invalid
	}
	switch first {
	case '"':
		kind, end = String, s.string(at)
	case '{':
		kind, end = Object, s.object(at, n, depth+1)
	case '[':
		kind, end = Array, s.array(at, n, depth+1)
	case 't':
		kind, end = True, s.word(at, "true")
	case 'f':
		kind, end = False, s.word(at, "false")
	case 'n':
		kind, end = Null, s.word(at, "null")
	default:
		kind, end = Number, s.number(at)
	}
	if n != nil && end != invalid {
		for _, v := range n.own {
			v.set(kind, s.line, at, end, kind == String, kind == String && s.escaped)
		}
	}
	return end
}

func (s *scanner) array(at int, n *node, depth int) int {
	at = s.blanks(at + 1)
	if s.peek(at) == ']' {
		return at + 1
	}
	for index := 0; ; index++ {
		at = s.value(at, n.element(index), depth)
		if at == invalid {
			return invalid
		}
		at = s.blanks(at)
		if s.peek(at) != ',' {
			return s.closer(at, ']')
		}
		at = s.blanks(at + 1)
	}
}

func (s *scanner) closer(at int, closer byte) int {
	if s.peek(at) != closer {
		return s.fail(at)
	}
	return at + 1
}

// object is where the time goes, so it passes the usual name, and the usual string that no path
// leads to, by itself.
func (s *scanner) object(at int, n *node, depth int) int {
	line := s.line
	at = s.blanks(at + 1)
	if s.peek(at) == '}' {
		return at + 1
	}
	for {
		if s.peek(at) != '"' {
			return s.fail(at)
		}
		var child *node
		if end := plainEnd(line, at+1); end+1 < len(line) && line[end] == '"' && line[end+1] == ':' {
			at, child = end+2, n.member(line[at+1:end])
		} else if at, child = s.anyName(at, n); at == invalid {
			return invalid
		}
		at = s.blanks(at)
		end := at
		if child == nil && s.peek(at) == '"' {
			end = plainEnd(line, at+1)
		}
		if end > at && s.peek(end) == '"' {
			at = end + 1
		} else if at = s.value(at, child, depth); at == invalid {
			return invalid
		}
		at = s.blanks(at)
		if s.peek(at) != ',' {
			return s.closer(at, '}')
		}
		at = s.blanks(at + 1)
	}
}

// anyName passes a name and its colon, and returns the child of n that has that name.
func (s *scanner) anyName(at int, n *node) (int, *node) {
	end := s.string(at)
	if end == invalid {
		return invalid, nil
	}
	s.name = AppendUnescaped(s.name[:0], s.line[at+1:end-1])
	return s.closer(s.blanks(end), ':'), n.member(s.name)
}

// member and element return a child of n, which may itself be nil.
func (n *node) member(name []byte) *node {
	if n == nil || n.lengths>>(len(name)%64)&1 == 0 {
		return nil
	}
	for _, child := range n.children {
		if child.name == string(name) && child.index < 0 {
			return child
		}
	}
	return nil
}

func (n *node) element(index int) *node {
	if n == nil {
		return nil
	}
	for _, child := range n.children {
		if child.index == index {
			return child
		}
	}
	return nil
}

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// plainEnd goes eight bytes at a time, up to a quote, a backslash, a control character, or the
// last few bytes of the line.
func plainEnd(line []byte, at int) int {
	for ; at+8 <= len(line); at += 8 {
		word := binary.LittleEndian.Uint64(line[at:])
		if found := ((word ^ lowBits*2 - lowBits*0x21) | (word ^ lowBits*'\\' - lowBits)) &^ word & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	return at
}

func (s *scanner) string(at int) int {
	s.escaped = false
	for {
		at = plainEnd(s.line, at+1)
		switch c := s.peek(at); {
		case c == '"':
			return at + 1
		case c < ' ':
			return s.fail(at)
		case c != '\\':
		case escapes[s.peek(at+1)] != 0:
			at, s.escaped = at+1, true
		case s.peek(at+1) == 'u' && hexRune(s.line[at+2:]) >= 0:
			at, s.escaped = at+5, true
		default:
			return s.fail(at + 1)
		}
	}
}

func (s *scanner) word(at int, word string) int {
	if end := at + len(word); end <= len(s.line) && string(s.line[at:end]) == word {
		return end
	}
	return s.fail(at)
}

func (s *scanner) number(at int) int {
	if s.peek(at) == '-' {
		at++
	}
	if s.peek(at) == '0' {
		at++
	} else {
		at = s.digits(at)
	}
	if at != invalid && s.peek(at) == '.' {
		at = s.digits(at + 1)
	}
	if at == invalid || s.peek(at)|0x20 != 'e' {
		return at
	}
	if c := s.peek(at + 1); c == '+' || c == '-' {
		at++
	}
	return s.digits(at + 1)
}

// digits passes one digit or more.
func (s *scanner) digits(at int) int {
	end := at
	for end < len(s.line) && s.line[end]-'0' <= 9 {
		end++
	}
	if end == at {
		return s.fail(at)
	}
	return end
}
