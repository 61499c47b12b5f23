package shuffle

import (
	"cmp"
	"math"
	"slices"
)

// Counts are what a reducer or combiner has been given.
type Counts struct {
	Records, Groups, Bytes int64
	// Results is how many records @top or a summary has made of them.
	Results int64

	spec    Spec
	grouper *Grouper
	prefix  bool
	// The records are sorted, so the largest groups are found exactly, in no more memory
	// than the list of them takes. A group is named only once it is large enough for the list.
	hot   []HotKey
	group HotKey
	named bool
	floor int64
	// first is the start of the group's first record, if its records may spell their key in several ways,
	// such as 1 and 1.0. The name is then the same however early the group is found to be large.
	keepsFirst bool
	first      []byte
}

// A HotKey is one of a partition's largest groups.
type HotKey struct {
	Key     string
	Records int64
}

const (
	hotKeys      = 5
	hotKeyLength = 200
)

// Start prepares to count one sorted stream.
func (c *Counts) Start(spec Spec) {
	*c = Counts{spec: spec, grouper: NewGrouper(spec), prefix: spec.packing() == keyPrefix}
	c.keepsFirst = spec.Order.HasSpellings()
	if spec.IsRandom() {
		c.floor, c.keepsFirst = math.MaxInt64, false // There are no keys to name.
	}
}

// Add counts what a sortspill.Visit is given, once the record is unpacked into head and tail.
func (c *Counts) Add(key, head, tail []byte, count int, newKey bool) {
	if c.grouper.Starts(key, newKey) {
		if c.Groups++; c.named {
			c.endGroup()
		}
		c.group.Records = 0
		if c.keepsFirst {
			c.first = append(append(c.first[:0], head[:min(len(head), comparedKey)]...), tail[:min(len(tail), max(0, comparedKey-len(head)))]...)
		}
	}
	c.Records += int64(count)
	c.Bytes += int64((len(head) + len(tail)) * count)
	if c.group.Records += int64(count); c.group.Records > c.floor && !c.named {
		c.nameGroup(key, head, tail)
	}
}

// AddGroup counts a whole group.
func (c *Counts) AddGroup(key []byte, records int64) {
	c.Groups, c.Records = c.Groups+1, c.Records+records
	if records > c.floor {
		c.group = HotKey{string(key[:min(len(key), hotKeyLength)]), records}
		c.endGroup()
	}
}

func (c *Counts) nameGroup(key, head, tail []byte) {
	start := head // enough of the record to hold its key
	if c.keepsFirst {
		start = c.first
	} else if len(head) == 0 {
		start = tail
	} else if len(head) < comparedKey && !c.prefix {
		start = slices.Concat(head, tail[:min(len(tail), comparedKey)])
	}
	switch {
	case c.prefix:
	case c.spec.Wire.IsText():
		key = c.spec.KeyOf(start)
	default:
		first, _ := c.spec.Wire.NextBinary(start)
		if key = first.Content; len(key) <= comparedKey {
			key = textOf(first)
		}
	}
	c.group.Key, c.named = string(key[:min(len(key), hotKeyLength)]), true
}

func (c *Counts) endGroup() {
	c.hot, c.named = append(c.hot, c.group), false
	slices.SortStableFunc(c.hot, func(a, b HotKey) int { return cmp.Compare(b.Records, a.Records) })
	if len(c.hot) >= hotKeys {
		c.hot, c.floor = c.hot[:hotKeys], c.hot[hotKeys-1].Records
	}
}

// append adds the counts of the groups that follow.
func (c *Counts) append(next *Counts) {
	c.Records, c.Groups, c.Bytes, c.Results = c.Records+next.Records, c.Groups+next.Groups, c.Bytes+next.Bytes, c.Results+next.Results
	for _, c.group = range next.HotKeys() {
		c.endGroup()
	}
}

// HotKeys returns the largest groups, the largest first, once the stream has ended.
func (c *Counts) HotKeys() []HotKey {
	if c.named {
		c.endGroup()
	}
	return c.hot
}
