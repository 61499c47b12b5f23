package sortspill

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// withTree opens the sources that have anything to read, for as long as use runs.
func (m *merger) withTree(sources []source, progress func(int64), use func(*loserTree) error) error {
	all := make([]cursor, 1+len(sources))
	cursors := all[1:]
	defer func() {
		for i := range cursors {
			if file := cursors[i].file; file != nil {
				file.Close()
			}
		}
	}()
	err := m.overlap(len(sources), func(i int) error { return m.find(sources[i], &cursors[i]) })
	if err != nil {
		return err
	}
	cursors = slices.DeleteFunc(cursors, func(c cursor) bool { return c.file == nil })
	size := func(c *cursor) int { return bufferSize(c.end - c.at) }
	total, longest := 0, 0
	for i := range cursors {
		c := &cursors[i]
		total, longest = total+size(c), max(longest, c.run.Longest+recordOverhead)
	}
	slab, err := memory.Alloc(total + longest)
	if err != nil {
		return err
	}
	defer memory.Free(slab)
	tree := loserTree{cursors: all[:1+len(cursors)], from: m.From, to: m.To, room: slab}
	for i := range cursors {
		c := &cursors[i]
		c.buffer, tree.room, c.progress = tree.room[:size(c)], tree.room[size(c):], progress
	}
	err = m.overlap(len(cursors), func(i int) error {
		if err := cursors[i].begin(); err != nil {
			return err
		}
		return cursors[i].fetch()
	})
	if err != nil {
		return err
	}
	return use(&tree)
}

// find gives a cursor the blocks of a source. It leaves the file open only if there are any.
func (m *merger) find(s source, c *cursor) error {
	c.run = s.run
	if err := c.open(m.Open); err != nil {
		c.file = nil
		return err
	}
	err := c.seek(int(s.first), int(s.partitions), m.From, m.To)
	if err != nil || c.at == c.end {
		c.file.Close()
		c.file = nil
	}
	return err
}

// overlap makes the calls from 0 to count-1, up to Ahead at once, until one fails.
func (m *merger) overlap(count int, call func(i int) error) (err error) {
	if m.Ahead <= 1 {
		for i := 0; i < count && err == nil; i++ {
			err = call(i)
		}
		return err
	}
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(m.Ahead)
	for i := 0; i < count && failed.Err() == nil; i++ {
		group.Go(func() error { return bug.Catch(func() error { return call(i) }) })
	}
	return group.Wait()
}
