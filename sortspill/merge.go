package sortspill

import (
	"errors"
	"fmt"
	"io"
)

// MaxFanIn is the most runs that are ever merged at once.
const MaxFanIn = 1<<cursorBits - 1

// MergeOptions bound a merge and give it its files.
type MergeOptions struct {
	// Memory and FanIn limit the buffers and the number of runs open at once. More
	// than fit are merged in passes. The longest record is held once, beside Memory.
	Memory int
	FanIn  int
	// Ahead is how many runs are opened, and have their first block read, at once. That helps
	// where each read has to wait for a network. Above 1, Open is called concurrently.
	Ahead int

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
func Merge(runs []Run, partition int, options MergeOptions, visit Visit) (err error) {
	m := merger{MergeOptions: options, scratch: map[string]bool{}}
	defer m.removeScratch(&err)
	sources, err := sourcesOf(runs, partition)
	if err == nil {
		sources, err = m.reduce(sources)
	}
	if err != nil {
		return err
	}
	return m.withTree(sources, m.Progress, func(tree *loserTree) error { return tree.each(visit) })
}

// sourcesOf returns one partition of those runs that may have records in it.
func sourcesOf(runs []Run, partition int) ([]source, error) {
	sources := make([]source, 0, len(runs))
	for i := range runs {
		l, err := runs[i].layout()
		if err != nil {
			return nil, err
		}
		if partition < 0 || partition >= l.partitions {
			return nil, fmt.Errorf("sortspill: %s has no partition %d", runs[i].Name, partition)
		}
		if l.mayHold(partition) {
			sources = append(sources, source{&runs[i], int32(partition), 1, l.compressed})
		}
	}
	return sources, nil
}

// A source is some neighbouring partitions of a run: one, or all. The sources of a merge have equally many.
type source struct {
	run               *Run
	first, partitions int32
	compressed        bool
}

type merger struct {
	MergeOptions
	scratch map[string]bool
	writer  runWriter
}

// memory counts the read buffer, the key as it grows, the index, and the cursor itself.
func (s source) memory() int {
	n := bufferSize(s.run.Size) + 2*min(s.run.Longest, blockSize) + int(s.partitions-1)*(indexEntrySize+8) + 512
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
	return count <= 2 || count <= min(m.FanIn, MaxFanIn) && memory <= m.Memory
}

// reduce makes passes until the sources can be merged at once.
func (m *merger) reduce(sources []source) (_ []source, err error) {
	for err == nil && !m.fits(len(sources), memoryFor(sources)) {
		sources, err = m.pass(sources)
	}
	return sources, err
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
	run, err := m.write(sources, nil)
	if run.Name != "" {
		m.scratch[run.Name] = true
	}
	for _, s := range sources {
		if err == nil && m.scratch[s.run.Name] {
			delete(m.scratch, s.run.Name)
			err = m.Remove(s.run.Name)
		}
	}
	return source{&run, 0, sources[0].partitions, sources[0].compressed}, err
}

// removeScratch adds its errors to that of the merge.
func (m *merger) removeScratch(err *error) {
	for name := range m.scratch {
		*err = errors.Join(*err, m.Remove(name))
	}
}

// write merges sources that fit into one run.
func (m *merger) write(sources []source, progress func(int64)) (Run, error) {
	l := layout{partitions: int(sources[0].partitions), compressed: sources[0].compressed}
	return m.writer.create(m.Create, l, func(out *runWriter) error {
		return m.withTree(sources, progress, func(tree *loserTree) (err error) {
			add := func(key, value []byte, count int, _ bool) error {
				shared := len(key)
				if !tree.winner.is(equal) {
					shared = tree.winner.start()
				}
				out.add(key, shared, value, count)
				return out.err
			}
			for partition := 0; partition < l.partitions && err == nil; partition++ {
				out.seek(partition)
				for i := 1; i < len(tree.cursors); i++ {
					tree.cursors[i].enter(partition)
				}
				err = tree.each(add)
			}
			return err
		})
	})
}
