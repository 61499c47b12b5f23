package sortspill

// A record longer than a block stays on disk until it has won. Until then its cursor
// holds the start of its key, and reads more only to break a tie. A merge thus needs
// room for one long record, however many runs have one next.
type longRecord struct {
	at, length       int64 // of its block's payload; length is 0 if the record is not long
	keyAt, keyLength int   // within the payload
	sum              uint64
}

func (c *cursor) keyLength() int {
	if c.long.length > 0 {
		return c.long.keyLength
	}
	return len(c.key)
}

// nextLong moves to the record that fills the block at the cursor.
func (c *cursor) nextLong(length int) (code, error) {
	long := longRecord{at: c.at + blockHeader, length: int64(length)}
	var err error
	if long.sum, err = c.verifyBlock(); err == nil {
		err = c.read(c.buffer[:blockSize], long.at)
	}
	if err != nil {
		return exhausted, err
	}
	if c.progress != nil {
		c.progress(blockHeader + long.length)
	}
	shared, rest, _, p := c.readHead(c.buffer[:blockSize])
	long.keyAt, long.keyLength = blockSize-len(p), shared+rest
	c.long, c.key = long, p[:min(len(p), long.keyLength)]
	if rest == 0 {
		return equal, nil
	}
	return c.codeFrom(shared)
}

// keyFrom returns the key from a position on, or a piece of it that holds more than a column.
func (c *cursor) keyFrom(position int) ([]byte, error) {
	if len(c.key) == c.keyLength() || position+columnBytes < len(c.key) {
		return c.key[position:], nil
	}
	if cap(c.keyBuffer) < blockSize {
		c.keyBuffer = make([]byte, blockSize)
	}
	piece := c.keyBuffer[:min(blockSize, c.long.keyLength-position)]
	return piece, c.read(piece, c.long.at+int64(c.long.keyAt+position))
}

func (c *cursor) codeFrom(start int) (code, error) {
	rest, err := c.keyFrom(start)
	return codeFrom(start, rest), err
}

// load returns the current record. A long one is read into room.
func (c *cursor) load(room []byte) (key, value []byte, err error) {
	if c.long.length == 0 {
		return c.key, c.payload[c.valueAt:c.valueEnd], nil
	}
	payload := room[:c.long.length]
	if err = c.read(payload, c.long.at); err == nil && checksum(payload) != c.long.sum {
		err = damaged(c.run, "the block at byte %d has changed", c.long.at-blockHeader)
	}
	record := payload[c.long.keyAt:]
	return record[:c.long.keyLength], record[c.long.keyLength:], err
}

// breakLongTie is breakTie for keys that are partly on disk. A comes from the earlier run.
func (t *loserTree) breakLongTie(a, b code) (winner, loser code, err error) {
	first, second := &t.cursors[a.cursor()], &t.cursors[b.cursor()]
	for at := a.start(); ; {
		pieceA, err := first.keyFrom(at)
		if err != nil {
			return a, b, err
		}
		pieceB, err := second.keyFrom(at)
		if err != nil {
			return a, b, err
		}
		n := commonPrefix(pieceA, pieceB)
		at += n
		endsA, endsB := at == first.keyLength(), at == second.keyLength()
		switch {
		case endsA && endsB:
			return a, equal | b&cursorMask, nil
		case !endsA && !endsB && n == min(len(pieceA), len(pieceB)):
			continue
		case endsB || !endsA && pieceB[n] < pieceA[n]:
			a, b, first, second = b, a, second, first
		}
		loser, err = second.codeFrom(firstDifference(at, first.keyLength()))
		return a, loser | b&cursorMask, err
	}
}
