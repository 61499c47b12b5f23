package sortspill

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// withTree opens the sources that have anything to read, for as long as use runs.
func (m *merger) withTree(sources []source, progress func(int64), use func(*loserTree) error) error {
	tree := loserTree{cursors: make([]cursor, len(sources)), from: m.From}
	defer func() {
		for i := range tree.cursors {
			if file := tree.cursors[i].file; file != nil {
				file.Close()
			}
		}
	}()
	err := m.overlap(len(sources), func(i int) error { return m.find(sources[i], &tree.cursors[i]) })
	if err != nil {
		return err
	}
	tree.cursors = slices.DeleteFunc(tree.cursors, func(c cursor) bool { return c.file == nil })
	size := func(c *cursor) int { return bufferSize(c.end - c.at) }
	total, longest := 0, 0
	for i := range tree.cursors {
		c := &tree.cursors[i]
		total, longest = total+size(c), max(longest, c.run.Longest+recordOverhead)
	}
	slab, err := memory.Alloc(total + longest)
	if err != nil {
		return err
	}
	defer memory.Free(slab)
	tree.room = slab
	for i := range tree.cursors {
		c := &tree.cursors[i]
		c.buffer, tree.room, c.progress = tree.room[:size(c)], tree.room[size(c):], progress
	}
	err = m.overlap(len(tree.cursors), func(i int) error {
		if err := tree.cursors[i].begin(); err != nil {
			return err
		}
		return tree.cursors[i].fetch()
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

// visit is below for a Visit.
func (t *loserTree) visit(to []byte, visit Visit) error {
	started := false
	return t.below(to, func(key, value []byte, count int, code code) error {
		newKey := code != equal || !started
		started = true
		return visit(key, value, count, newKey)
	})
}

// below is each for the keys that are less than to, or for all if that is nil.
func (t *loserTree) below(to []byte, emit emitter) error {
	if to == nil {
		return t.each(emit)
	}
	reachedEnd := errors.New("end of the range")
	err := t.each(func(key, value []byte, count int, code code) error {
		if (code != equal || len(key) == 0) && string(key) >= string(to) {
			return reachedEnd
		}
		return emit(key, value, count, code)
	})
	if errors.Is(err, reachedEnd) {
		return nil
	}
	return err
}
