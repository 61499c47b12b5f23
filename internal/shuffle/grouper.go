package shuffle

import (
	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
)

// A Grouper tells where key groups start, which under a secondary sort is not at
// every new sort key.
type Grouper struct {
	encoder *order.Encoder // nil if the whole sort key makes the group
	started bool
	last    uint64
}

// NewGrouper returns a grouper for one sorted stream.
func NewGrouper(spec Spec) *Grouper {
	if spec.Wire.Framing != record.Lines || !spec.Order.SortsWithinGroups() {
		return &Grouper{}
	}
	return &Grouper{encoder: order.NewEncoder(spec.Order)}
}

// Starts reports whether a record starts a group. Groups are told apart by a hash,
// which suits diagnosis and spares a copy of each key.
func (g *Grouper) Starts(key []byte, newKey bool) bool {
	if !newKey || g.encoder == nil {
		return newKey
	}
	hash := xxhash.Sum64(g.encoder.Group(key))
	starts := !g.started || hash != g.last
	g.started, g.last = true, hash
	return starts
}

// KeyOf returns the key of a record as the reducer reads it, less its LF, for a message.
func (s Spec) KeyOf(framed []byte) []byte {
	switch {
	case s.Wire.Framing == record.Lines:
		encoder := order.NewEncoder(s.Order)
		encoder.Load(framed)
		return encoder.GroupKey()
	case s.Wire.Framing == record.Pairs:
		key, _ := record.CutKey(framed, []byte(s.Wire.Separator), s.Wire.KeyFields)
		return key
	}
	return framed
}
