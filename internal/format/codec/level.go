package codec

import (
	"fmt"
	"runtime/debug"
	"strconv"
)

// levels are those that a codec can write at, numbered as its own command numbers them.
type levels struct {
	least, most int
	// set changes how a copy of the codec writes, and what that holds.
	set func(c *Codec, level int)
}

// AtLevel returns a codec that writes at a level, given in digits. No digits mean its default.
func (c *Codec) AtLevel(digits string) (*Codec, error) {
	level, err := strconv.Atoi(digits)
	switch {
	case digits == "":
		return c, nil
	case c.levels.set == nil:
		return nil, fmt.Errorf("%s has no levels", c.Name)
	case err != nil || level < c.levels.least || level > c.levels.most:
		return nil, fmt.Errorf("the levels of %s are %d to %d", c.Name, c.levels.least, c.levels.most)
	}
	leveled := *c
	c.levels.set(&leveled, level)
	newEncoder := leveled.newEncoder
	leveled.newEncoder = func() encoder {
		makeRoom(leveled.writeMemory)
		return newEncoder()
	}
	return &leveled, nil
}

// makeRoom comes before a large encoder is made. The last part's is garbage by then, but Go
// would collect it only after it had made room for both.
func makeRoom(bytes int64) {
	if bytes > 8*mib {
		debug.FreeOSMemory()
	}
}

// encoderLevels are for a codec whose levels all hold the same memory.
func encoderLevels(least, most int, at func(level int) func() encoder) levels {
	return levels{least, most, func(c *Codec, level int) { c.newEncoder = at(level) }}
}
