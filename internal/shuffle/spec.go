// Package shuffle turns what mappers print into sorted runs, and runs into what
// reducers read. A record enters the sort as its sort key and the very bytes that the
// reducer will get, so the reduce side only copies.
package shuffle

import (
	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
)

// A Spec says how a step's records are partitioned, sorted and given to its reducer.
type Spec struct {
	Partitions int
	// Wire is what the reducer and the combiner read. If it is not Lines, records
	// are pairs, and sort by their keys.
	Wire record.Wire
	// Order applies to lines.
	Order order.Spec
}

// keyIsPrefix reports whether each record starts with its sort key, which is then
// stored only once.
func (s Spec) keyIsPrefix() bool {
	return s.Wire.Framing == record.Lines && s.Order.IsFirstField()
}
