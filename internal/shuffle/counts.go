package shuffle

import (
	"cmp"
	"slices"

	"github.com/mrstream/mrstream/internal/writable"
)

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
