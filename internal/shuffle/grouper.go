package shuffle

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/writable"
)

// A Grouper tells where key groups start, which under a secondary sort is not at
// every new sort key.
type Grouper struct {
	groupOf func(sortKey []byte) []byte // nil if the whole sort key makes the group
	current []byte
}

// comparedKey is how much of a key tells groups apart. It is for counts and diagnosis,
// which are not worth a copy of a huge key.
const comparedKey = 64 << 10

// NewGrouper returns a grouper for one sorted stream.
func NewGrouper(spec Spec) *Grouper {
	switch {
	case spec.Aggregates:
		return &Grouper{groupOf: func(key []byte) []byte { return key[:bytes.IndexByte(key, 0)+1] }}
	case spec.Wire.Framing == record.Lines && spec.Order.SortsWithinGroups():
		return &Grouper{groupOf: order.NewEncoder(spec.Order).Group}
	}
	return &Grouper{}
}

// Starts reports whether a record starts a group.
func (g *Grouper) Starts(key []byte, newKey bool) bool {
	return newKey && (g.groupOf == nil || g.leaves(key))
}

// leaves relies on no encoded group being a prefix of another.
func (g *Grouper) leaves(key []byte) bool {
	if g.current != nil && bytes.HasPrefix(key, g.current) {
		return false
	}
	group := g.groupOf(key)
	g.current = append(g.current[:0], group[:min(len(group), comparedKey)]...)
	return true
}

// KeyOf returns the key of a record as the reducer reads it, or enough of it for a message.
func (s Spec) KeyOf(framed []byte) (key []byte) {
	if s.Wire.IsText() {
		framed = bytes.TrimSuffix(framed, []byte{'\n'})
	}
	switch s.Wire.Framing {
	case record.Lines:
		encoder := order.NewEncoder(s.Order)
		encoder.Load(framed)
		return encoder.GroupKey(make([]byte, 0, 2*hotKeyLength))
	case record.Pairs:
		key, _ = record.CutKey(framed, []byte(s.Wire.Separator), s.Wire.KeyFields)
		return key
	}
	return framed
}

// Counts are what a reducer or combiner has been given.
type Counts struct {
	Records, Groups, Bytes int64

	spec    Spec
	grouper *Grouper
	prefix  bool
	// The records are sorted, so the largest groups are found exactly, in no more memory
	// than the list of them takes. A group is named only once it is large enough for the list.
	hot   []HotKey
	group HotKey
	named bool
	floor int64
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
	*c = Counts{spec: spec, grouper: NewGrouper(spec), prefix: spec.KeyIsPrefix()}
}

// Add counts what a sortspill.Visit is given.
func (c *Counts) Add(key, value []byte, count int, newKey bool) {
	if c.grouper.Starts(key, newKey) {
		if c.Groups++; c.named {
			c.endGroup()
		}
		c.group.Records = 0
	}
	size := len(value)
	if c.prefix {
		size += len(key)
	}
	c.Records += int64(count)
	c.Bytes += int64(size * count)
	if c.group.Records += int64(count); c.group.Records > c.floor && !c.named {
		c.nameGroup(key, value)
	}
}

func (c *Counts) nameGroup(key, value []byte) {
	switch {
	case c.prefix:
	case c.spec.Wire.IsText():
		key = c.spec.KeyOf(value)
	default:
		_ = c.spec.Wire.Each(value, func(k, _ writable.Value) error { // Only the visit could fail.
			if key = k.Content; len(key) <= comparedKey {
				key = textOf(k)
			}
			return nil
		})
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

// HotKeys returns the largest groups, the largest first, once the stream has ended.
func (c *Counts) HotKeys() []HotKey {
	if c.named {
		c.endGroup()
	}
	return c.hot
}
