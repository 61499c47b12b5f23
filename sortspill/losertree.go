package sortspill

import "cmp"

// A loserTree merges cursors. Cursor i is leaf len(cursors)+i of a binary tree, and
// each inner node holds the loser of the match played there, coded against its winner.
// Every node on the last winner's path is thus coded against that winner, as is its
// successor in its run.
type loserTree struct {
	// The first cursor has no run, and its key is to. It wins ties, so the merge stops at the first
	// key that is not less. If to is nil, it wins once all runs are exhausted.
	cursors  []cursor
	losers   []code
	from, to []byte // the keys wanted are in [from, to), unless to is nil
	room     []byte // for one long record
	err      error  // from breaking a tie
	// winner is the code of the record being visited, against the one before. The first is coded against the empty key.
	winner code
}

// each visits every record in order.
func (t *loserTree) each(visit Visit) error {
	cursors, losers := t.cursors, make([]code, len(t.cursors))
	t.losers, cursors[0].key = losers, t.to
	winner, err := t.build(1)
	for first := true; err == nil && t.err == nil && winner.cursor() > 0; first = false {
		i := winner.cursor()
		c := &cursors[i]
		key, value := c.key, c.payload[c.valueAt:c.valueEnd]
		if c.long.length > 0 {
			if key, value, err = c.load(t.room); err != nil {
				break
			}
		}
		t.winner = winner
		if err = visit(key, value, c.count, first || !winner.is(equal)); err != nil {
			break
		}
		winner, err = c.next()
		winner |= code(i)
		if !winner.is(equal) { // The key that has just won wins again, and needs no replay.
			winner = t.replay(losers, winner)
		}
	}
	return cmp.Or(err, t.err)
}

// replay plays the matches from a cursor's leaf up to the root. Their outcomes are too random to
// predict, so only a tie that needs the keys takes a branch.
func (t *loserTree) replay(losers []code, winner code) code {
	for node := uint(len(losers)+winner.cursor()) / 2; node > 0; node /= 2 {
		loser := losers[node]
		difference := loser ^ winner
		winner, loser = min(winner, loser), max(winner, loser)
		if difference|(goesOn&^loser) <= cursorMask { // The codes tie, and the keys go on past this column.
			winner, losers[node] = t.breakTie(winner, loser)
			continue
		}
		if difference <= cursorMask {
			loser &= cursorMask // It is equal.
		}
		losers[node] = loser
	}
	return winner
}

// build plays all matches below a node and returns their winner.
func (t *loserTree) build(node int) (code, error) {
	switch leaf := node - len(t.cursors); {
	case leaf > 0:
		first, err := t.cursors[leaf].first(t.from, t.room)
		return first | code(leaf), err
	case leaf == 0 && t.to == nil:
		return exhausted, nil
	case leaf == 0:
		return codeOfFirst(t.to), nil
	}
	a, err := t.build(2 * node)
	if err != nil {
		return a, err
	}
	b, err := t.build(2*node + 1)
	if err != nil {
		return b, err
	}
	if a, b = min(a, b), max(a, b); a^b <= cursorMask {
		a, b = t.breakTie(a, b)
	}
	t.losers[node] = b
	return a, nil
}

// breakTie plays a match between codes that differ only in their cursors, of which a has the
// earlier. It codes the loser against the winner.
func (t *loserTree) breakTie(a, b code) (winner, loser code) {
	if a.is(equal) || a.is(exhausted) {
		return a, b
	}
	first, second := &t.cursors[a.cursor()], &t.cursors[b.cursor()]
	if first.long.length|second.long.length != 0 {
		winner, loser, err := t.breakLongTie(a, b)
		t.err = cmp.Or(t.err, err)
		return winner, loser
	}
	keyA, keyB := first.key, second.key
	at := a.start()
	at += commonPrefix(keyA[at:], keyB[at:])
	switch {
	case at == len(keyA) && at == len(keyB):
		return a, equal | b&cursorMask
	case at == len(keyB) || at < len(keyA) && keyB[at] < keyA[at]:
		a, b, keyA, keyB = b, a, keyB, keyA
	}
	at = firstDifference(at, len(keyA))
	return a, codeFrom(at, keyB[at:]) | b&cursorMask
}
