package sortspill

import (
	"encoding/binary"
	"math"
)

// A code sums up a key against a base key that is not greater: the first column in
// which they differ, and the key's bytes there. Of two keys coded against the same
// base, the smaller code is the smaller key, and the loser's code also holds against
// the winner. So keys are looked at only when codes tie, and never before that
// column. This is offset-value coding.
//
//	| farColumn + 1 - column (13 bits) | 4 key bytes (32) | how many exist, less 1, or goesOn (3) | cursor (16) |
//
// A column in which a key ends differs from one after which it goes on. So two codes that
// match apart from the cursor, and lack goesOn, belong to equal keys. The cursor's number then
// decides, which keeps input order.
type code uint64

const (
	columnBytes = 4
	// Differences from farColumn on, at about 32 KiB, all get one code, so their ties compare the keys.
	farColumn = 1<<13 - 3
	farStart  = farColumn * columnBytes

	cursorBits  = 16
	columnShift = cursorBits + 35

	cursorMask code = 1<<cursorBits - 1
	goesOn     code = columnBytes << cursorBits
	equal      code = 0
	exhausted  code = math.MaxUint64 &^ cursorMask
)

// firstDifference returns the start of the first column in which a key differs from a lesser
// base, given how many bytes they have in common.
func firstDifference(common, baseLength int) int {
	return max(min(common, baseLength-1), 0) &^ (columnBytes - 1)
}

// codeFrom codes a key that differs from its base in the column at start. Rest is the key from there on.
func codeFrom(start int, rest []byte) code {
	if start >= farStart {
		return 1<<columnShift | goesOn
	}
	n := uint(min(len(rest), columnBytes+1))
	if cap(rest) < columnBytes {
		rest = append(make([]byte, 0, columnBytes), rest...)
	}
	own := uint64(binary.BigEndian.Uint32(rest[:columnBytes])) &^ (math.MaxUint32 >> (8 * n & 63))
	return code(farColumn+1-uint(start)/columnBytes)<<columnShift | code(own<<3|uint64(n-1))<<cursorBits
}

// codeOfFirst codes a key against the empty one.
func codeOfFirst(key []byte) code {
	if len(key) == 0 {
		return equal
	}
	return codeFrom(0, key)
}

func (c code) cursor() int { return int(c & cursorMask) }

// is reports whether a code is equal, or exhausted, whatever its cursor.
func (c code) is(special code) bool { return c&^cursorMask == special }

// start returns where the column starts, in a code that is not equal.
func (c code) start() int { return (farColumn + 1 - int(c>>columnShift)) * columnBytes }
