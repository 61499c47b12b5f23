package sortspill

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
)

// A code sums up a key against a base key that is not greater: the first column in
// which they differ, and the key's bytes there. Of two keys coded against the same
// base, the smaller code is the smaller key, and the loser's code also holds against
// the winner. So keys are looked at only when codes tie, and never before that
// column, however long a prefix they share. This is offset-value coding.
//
//	| lastColumn - column (29 bits) | 4 key bytes (32) | how many of them exist (3) |
type code uint64

const (
	columnBytes = 4
	lastColumn  = 1<<29 - 2

	equal     code = 0
	exhausted code = math.MaxUint64
)

// codeAt codes a key that differs from its base in the column that holds position.
func codeAt(key []byte, position int) code {
	column := uint(position) / columnBytes
	return columnCode(column, key[column*columnBytes:])
}

func columnCode(column uint, rest []byte) code {
	head := code(lastColumn-column) << 35
	if len(rest) >= columnBytes {
		return head | code(binary.BigEndian.Uint32(rest))<<3 | columnBytes
	}
	for i, c := range rest {
		head |= code(c) << (27 - 8*i)
	}
	return head | code(len(rest))
}

// shared returns how many bytes, in whole columns, a key has in common with its base.
func (c code) shared(key []byte) int {
	if c == equal {
		return len(key)
	}
	return (lastColumn - int(c>>35)) * columnBytes
}

type contender struct {
	code   code
	cursor int
}

// A loserTree merges cursors. Cursor i is leaf len(cursors)+i of a binary tree, and
// each inner node holds the loser of the match played there, coded against its winner.
// Every node on the last winner's path is thus coded against that winner, as is its
// successor in its run. Equal keys go to the earlier cursor, which keeps input order.
type loserTree struct {
	cursors []cursor
	losers  []contender
	from    []byte // the least key wanted
	room    []byte // for one long record
	err     error  // from breaking a tie
}

// An emitter takes a record, and its code against the one before.
type emitter func(key, value []byte, count int, code code) error

// each calls emit for every record in order. The first is coded against the empty key.
func (t *loserTree) each(emit emitter) error {
	if len(t.cursors) == 0 {
		return nil
	}
	losers := make([]contender, len(t.cursors))
	t.losers = losers
	winner, err := t.build(1)
	for err == nil && t.err == nil && winner.code != exhausted {
		c := &t.cursors[winner.cursor]
		key, value := c.key, c.value
		if c.long.length > 0 {
			if key, value, err = c.load(t.room); err != nil {
				break
			}
		}
		if err = emit(key, value, c.count, winner.code); err != nil {
			break
		}
		if winner.code, err = c.next(); winner.code == equal {
			continue // It won with this key already.
		}
		for node := uint(len(losers)+winner.cursor) / 2; node > 0; node /= 2 {
			loser := losers[node]
			if loser.code == winner.code {
				winner, losers[node] = t.breakTie(winner, loser)
				continue
			}
			// No branch: the outcome is too random to predict.
			_, loserWins := bits.Sub64(uint64(loser.code), uint64(winner.code), 0)
			swap := (winner.cursor ^ loser.cursor) & -int(loserWins)
			losers[node] = contender{max(winner.code, loser.code), loser.cursor ^ swap}
			winner = contender{min(winner.code, loser.code), winner.cursor ^ swap}
		}
	}
	return cmp.Or(err, t.err)
}

// build plays all matches below a node and returns their winner.
func (t *loserTree) build(node int) (contender, error) {
	if leaf := node - len(t.cursors); leaf >= 0 {
		first, err := t.cursors[leaf].first(t.from, t.room)
		return contender{first, leaf}, err
	}
	a, err := t.build(2 * node)
	if err != nil {
		return a, err
	}
	b, err := t.build(2*node + 1)
	if err != nil {
		return b, err
	}
	if a.code == b.code {
		a, b = t.breakTie(a, b)
	} else if b.code < a.code {
		a, b = b, a
	}
	t.losers[node] = b
	return a, nil
}

// breakTie plays a match between equal codes, and codes the loser against the winner.
func (t *loserTree) breakTie(a, b contender) (winner, loser contender) {
	if b.cursor < a.cursor {
		a, b = b, a
	}
	if a.code == equal || a.code == exhausted {
		return a, b
	}
	if t.cursors[a.cursor].long.length|t.cursors[b.cursor].long.length != 0 {
		winner, loser, err := t.breakLongTie(a, b)
		t.err = cmp.Or(t.err, err)
		return winner, loser
	}
	keyA, keyB := t.cursors[a.cursor].key, t.cursors[b.cursor].key
	at := a.code.shared(keyA)
	at += commonPrefix(keyA[at:], keyB[at:])
	switch {
	case at == len(keyA) && at == len(keyB):
		return a, contender{equal, b.cursor}
	case at == len(keyA) || at < len(keyB) && keyA[at] < keyB[at]:
		return a, contender{codeAt(keyB, at), b.cursor}
	}
	return b, contender{codeAt(keyA, at), a.cursor}
}
