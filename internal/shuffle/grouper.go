package shuffle

import (
	"bytes"
	"math"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/order"
)

// A Grouper tells where key groups start, which under a secondary sort is not at
// every new sort key.
type Grouper struct {
	groupOf func(sortKey []byte) []byte // nil if the whole sort key makes the group
	current []byte
	// compared is how much of a key tells groups apart.
	compared int
	started  bool
}

// comparedKey is how much of a key tells groups apart. It is for counts and diagnosis,
// which are not worth a copy of a huge key.
const comparedKey = 64 << 10

// NewGrouper returns a grouper for one sorted stream.
func NewGrouper(spec Spec) *Grouper {
	switch {
	case spec.Aggregates:
		return &Grouper{compared: comparedKey, groupOf: func(key []byte) []byte { return key[:bytes.IndexByte(key, 0)+1] }}
	case spec.Wire.Framing == record.Lines && spec.Order.SortsWithinGroups():
		g := &Grouper{compared: comparedKey, groupOf: order.NewEncoder(spec.Order).Group}
		if spec.Top > 0 {
			g.compared = math.MaxInt // The result depends on it.
		}
		return g
	}
	return &Grouper{}
}

// Starts reports whether a record starts a group.
func (g *Grouper) Starts(key []byte, newKey bool) bool {
	return newKey && (g.groupOf == nil || g.leaves(key))
}

// leaves relies on no encoded group being a prefix of another.
func (g *Grouper) leaves(key []byte) bool {
	if g.started && bytes.HasPrefix(key, g.current) {
		return false
	}
	group := g.groupOf(key)
	g.current, g.started = append(g.current[:0], group[:min(len(group), g.compared)]...), true
	return true
}

// KeyOf returns the key of a record as the reducer reads it, or enough of it for a message.
func (s Spec) KeyOf(framed []byte) (key []byte) {
	if s.Wire.IsText() {
		framed = bytes.TrimSuffix(framed, []byte{'\n'})
	}
	if s.IsRandom() {
		return framed // Each record is a group by itself.
	}
	if s.Picks() {
		return s.pickedKeyOf(framed)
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
