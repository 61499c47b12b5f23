package fields

import (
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
	// own are the values of the paths that end here, and below those of the paths that go on.
	own, below []*Value
}

func (n *node) add(steps []step, value *Value) {
	if len(steps) == 0 {
		n.own = append(n.own, value)
		return
	}
	n.below = append(n.below, value)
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
	switch s.peek(at) {
	case '"':
		kind, end = String, s.string(at)
	case '{':
		kind, end = Object, s.container(at, '}', n, depth+1)
	case '[':
		kind, end = Array, s.container(at, ']', n, depth+1)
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

func (s *scanner) container(at int, closer byte, n *node, depth int) int {
	if depth > MaxDepth {
		s.tooDeep = true
		return invalid
	}
	at = s.blanks(at + 1)
	if s.peek(at) == closer {
		return at + 1
	}
	for index := 0; ; index++ {
		var child *node
		if closer == '}' {
			at, child = s.member(at, n)
		} else if n != nil {
			child = n.element(index)
		}
		if at != invalid {
			at = s.value(at, child, depth)
		}
		if at == invalid {
			return invalid
		}
		at = s.blanks(at)
		switch s.peek(at) {
		case ',':
			at = s.blanks(at + 1)
		case closer:
			return at + 1
		default:
			return s.fail(at)
		}
	}
}

func (n *node) element(index int) *node {
	for _, child := range n.children {
		if child.index == index {
			return child
		}
	}
	return nil
}

// member passes a name and its colon, and returns the child of n that has that name.
func (s *scanner) member(at int, n *node) (int, *node) {
	if s.peek(at) != '"' {
		return s.fail(at), nil
	}
	end := s.string(at)
	if end == invalid {
		return invalid, nil
	}
	colon := s.blanks(end)
	if s.peek(colon) != ':' {
		return s.fail(colon), nil
	}
	if n != nil && n.children != nil {
		name := s.line[at+1 : end-1]
		if s.escaped {
			s.name = AppendUnescaped(s.name[:0], name)
			name = s.name
		}
		for _, child := range n.children {
			if child.name == string(name) && child.index < 0 {
				return s.blanks(colon + 1), child
			}
		}
	}
	return s.blanks(colon + 1), nil
}

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

func (s *scanner) string(at int) int {
	line := s.line
	s.escaped = false
	for at++; at < len(line); at++ {
		// Eight bytes at a time, up to a quote, a backslash or a control character.
		for ; at+8 <= len(line); at += 8 {
			word := binary.LittleEndian.Uint64(line[at:])
			found := (((word ^ lowBits*2) - lowBits*0x21) | ((word ^ lowBits*'\\') - lowBits)) &^ word & highBits
			if found != 0 {
				at += bits.TrailingZeros64(found) / 8
				break
			}
		}
		switch c := s.peek(at); {
		case c == '"':
			return at + 1
		case c < ' ':
			return s.fail(at)
		case c != '\\':
		case escapes[s.peek(at+1)] != 0:
			at, s.escaped = at+1, true
		case s.peek(at+1) == 'u' && hexRune(line[at+2:]) >= 0:
			at, s.escaped = at+5, true
		default:
			return s.fail(at + 1)
		}
	}
	return s.fail(at)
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
