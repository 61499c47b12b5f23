package sortspill

import (
	"errors"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// MergeOptions bound a merge and give it its files.
type MergeOptions struct {
	// Memory and FanIn limit the buffers and the number of runs open at once. More
	// than fit are merged in passes. The longest record is held once, beside Memory.
	Memory int
	FanIn  int

	// From and To, unless nil, keep the merge to the keys in [From, To).
	From, To []byte

	Open func(name string) (File, error)
	// Create and Remove manage the runs made between passes.
	Create func() (name string, w io.WriteCloser, err error)
	Remove func(name string) error

	// Progress, if set, is told of the bytes that the last pass reads.
	Progress func(bytes int64)
}

// Merge visits one partition of the runs in key order. Equal keys come in the order
// of the runs, which it leaves as they are.
func Merge(runs []Run, partition int, options MergeOptions, visit Visit) error {
	started := false
	return mergePartition(runs, partition, options, func(key, value []byte, count int, code code) error {
		newKey := code != equal || !started
		started = true
		return visit(key, value, count, newKey)
	})
}

func mergePartition(runs []Run, partition int, options MergeOptions, emit emitter) (err error) {
	m := merger{MergeOptions: options, scratch: map[string]bool{}}
	defer func() {
		for name := range m.scratch {
			err = errors.Join(err, m.Remove(name))
		}
	}()
	sources := make([]source, 0, len(runs))
	for i := range runs {
		l, err := runs[i].layout()
		if err != nil {
			return err
		}
		if partition < 0 || partition >= l.partitions {
			return fmt.Errorf("sortspill: %s has no partition %d", runs[i].Name, partition)
		}
		if l.mayHold(partition) {
			sources = append(sources, source{&runs[i], int32(partition), l.compressed})
		}
	}
	for !m.fits(len(sources), memoryFor(sources)) {
		if sources, err = m.pass(sources); err != nil {
			return err
		}
	}
	return m.merge(sources, m.Progress, emit)
}

// A source is one partition of a run.
type source struct {
	run        *Run
	partition  int32
	compressed bool
}

type merger struct {
	MergeOptions
	scratch map[string]bool
	writer  runWriter
}

// memory counts the read buffer, the key as it grows, and the cursor itself.
func (s source) memory() int {
	n := bufferSize(s.run.Size) + 2*min(s.run.Longest, blockSize) + 512
	if s.compressed {
		n += 2 * blockSize
	}
	return n
}

func memoryFor(sources []source) (sum int) {
	for _, s := range sources {
		sum += s.memory()
	}
	return sum
}

func (m *merger) fits(count, memory int) bool {
	return count <= 2 || count <= m.FanIn && memory <= m.Memory
}

// pass merges neighbours only, to keep equal keys in order, and stops as soon as
// what is left can be merged at once.
func (m *merger) pass(sources []source) ([]source, error) {
	var merged []source
	total := memoryFor(sources)
	for len(sources) > 1 && !m.fits(len(merged)+len(sources), total) {
		n, taken := 2, memoryFor(sources[:2])
		for n < len(sources) && m.fits(n+1, taken+sources[n].memory()) &&
			!m.fits(len(merged)+1+len(sources)-n, total-taken+2*blockSize) {
			taken += sources[n].memory()
			n++
		}
		one, err := m.mergeToRun(sources[:n])
		if err != nil {
			return nil, err
		}
		merged, sources, total = append(merged, one), sources[n:], total-taken+one.memory()
	}
	return append(merged, sources...), nil
}

func (m *merger) mergeToRun(sources []source) (source, error) {
	run, err := m.writer.create(m.Create, layout{partitions: 1, compressed: sources[0].compressed}, func(out *runWriter) error {
		return m.merge(sources, nil, func(key, value []byte, count int, code code) error {
			out.add(key, code.shared(key), value, count)
			return out.err
		})
	})
	if run.Name != "" {
		m.scratch[run.Name] = true
	}
	for _, s := range sources {
		if err == nil && m.scratch[s.run.Name] {
			delete(m.scratch, s.run.Name)
			err = m.Remove(s.run.Name)
		}
	}
	return source{&run, 0, sources[0].compressed}, err
}

func (m *merger) merge(sources []source, progress func(int64), emit emitter) error {
	tree := loserTree{cursors: make([]cursor, 0, len(sources)), from: m.From}
	defer func() {
		for i := range tree.cursors {
			tree.cursors[i].file.Close()
		}
	}()
	size := func(c *cursor) int { return bufferSize(c.end - c.at) }
	total, longest := 0, 0
	for _, s := range sources {
		c := cursor{run: s.run, progress: progress}
		if err := c.open(m.Open); err != nil {
			return err
		}
		if err := c.seek(int(s.partition), m.From, m.To); err != nil || c.at == c.end {
			c.file.Close()
			if err != nil {
				return err
			}
			continue
		}
		tree.cursors = append(tree.cursors, c)
		total, longest = total+size(&c), max(longest, s.run.Longest+recordOverhead)
	}
	slab, err := memory.Alloc(total + longest)
	if err != nil {
		return err
	}
	defer memory.Free(slab)
	rest := slab
	for i := range tree.cursors {
		c := &tree.cursors[i]
		c.buffer, rest = rest[:size(c)], rest[size(c):]
	}
	tree.room = rest
	if m.To == nil {
		return tree.each(emit)
	}
	reachedEnd := errors.New("end of the range")
	err = tree.each(func(key, value []byte, count int, code code) error {
		if (code != equal || len(key) == 0) && string(key) >= string(m.To) {
			return reachedEnd
		}
		return emit(key, value, count, code)
	})
	if errors.Is(err, reachedEnd) {
		return nil
	}
	return err
}
