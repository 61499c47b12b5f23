package tally

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Counter is one that scripts keep.
type Counter struct {
	Group, Name string
	Value       int64
}

// Counters are sorted by group, then name.
type Counters []Counter

// Add adds to a counter, and fails if that makes more than limit counters or a sum that does not fit.
func (c *Counters) Add(more Counter, limit int) error {
	i, found := slices.BinarySearchFunc(*c, more, func(a, b Counter) int {
		return cmp.Or(strings.Compare(a.Group, b.Group), strings.Compare(a.Name, b.Name))
	})
	switch {
	case found:
		value := (*c)[i].Value
		sum := value + more.Value
		if sum < value != (more.Value < 0) {
			return fmt.Errorf("counter %q in group %q overflows: %d plus %d does not fit in 64 bits; count in larger units", more.Name, more.Group, value, more.Value)
		}
		(*c)[i].Value = sum
	case len(*c) >= limit:
		return fmt.Errorf("too many counters: the limit is %d, and %q in group %q is one more; to count by key, print the keys and reduce them", limit, more.Name, more.Group)
	default:
		*c = slices.Insert(*c, i, Counter{strings.Clone(more.Group), strings.Clone(more.Name), more.Value})
	}
	return nil
}
