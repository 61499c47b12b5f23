package sortspill

import (
	"bytes"
	"container/heap"
	"fmt"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/mrstream/mrstream/internal/memory"
)

// longestBound keeps the keys that a division holds small. Keys that share so long a start stay in one range.
const longestBound = 4 << 10

// A Division cuts a merge into consecutive ranges of keys, which can be merged at the same time.
// One after another, they visit what [Merge] does.
type Division struct {
	options MergeOptions
	groupOf func(keyStart []byte) []byte
	tables  []*tableReader // in the order of the runs
	ahead   tableHeap      // those that list more blocks
	from    []byte         // where the next range starts
	ended   bool
	buffer  []byte
	// begun has the ranges from the oldest unfinished one on.
	begun []*keyRange

	mu   sync.Mutex
	idle []*lane
}

// A tableReader follows one run's table of blocks.
type tableReader struct {
	cursor       // its at is where the next range starts to read
	first  int64 // the partition's first block that is merged
	entry  int   // the next in the table
	// block is the next listed one, or the end. No key from it on is less than bound.
	block int64
	bound []byte
}

// A keyRange has the blocks of each run that may hold keys in [from, to).
type keyRange struct {
	from, to []byte
	blocks   []extent
	bytes    int64 // of the blocks that no later range reads
	done     atomic.Bool
}

type extent struct{ at, end int64 }

// A lane is the memory in which one range after another is merged.
type lane struct {
	slab    []byte
	cursors []cursor
}

// Divide opens one partition of up to [MaxFanIn] runs, all at once: it makes no passes, and leaves
// options.Memory and FanIn to the caller. The division needs a Close at the end.
//
// Ranges share each [File], and call options.Progress, concurrently. If a File has a method
// Passed(from, to int64), that is told of bytes that no range will read again.
//
// No range divides equal keys. To keep larger groups whole, groupOf takes any start of a key. It returns
// the start of that which the keys of the group share, or all of it if it is too short to name a
// group. No group's name may be the start of another's. GroupOf may be nil.
func Divide(runs []Run, partition int, options MergeOptions, groupOf func(keyStart []byte) []byte) (*Division, error) {
	sources, err := sourcesOf(runs, partition)
	if err != nil {
		return nil, err
	}
	if len(sources) > MaxFanIn {
		return nil, fmt.Errorf("sortspill: a division takes at most %d runs, not %d", MaxFanIn, len(sources))
	}
	d := &Division{options: options, groupOf: groupOf, from: options.From}
	for _, s := range sources {
		if err := d.open(s); err != nil {
			d.Close()
			return nil, err
		}
	}
	heap.Init(&d.ahead)
	return d, nil
}

func (d *Division) open(s source) (err error) {
	t, m := &tableReader{}, merger{MergeOptions: d.options}
	if err := m.find(s, &t.cursor); t.file == nil {
		return err
	}
	d.tables, t.first, t.keyBuffer = append(d.tables, t), t.at, nil
	t.entry = sort.Search(t.layout.seeks, func(i int) bool {
		var block int64
		if err == nil {
			block, _, err = d.listed(t, i)
		}
		return err != nil || block > t.at
	})
	if err == nil {
		err = d.advance(t)
	}
	if t.block < t.end {
		d.ahead = append(d.ahead, t)
	}
	return err
}

// listed reads the entries of all tables through one buffer.
func (d *Division) listed(t *tableReader, i int) (block int64, separator []byte, err error) {
	t.keyBuffer = d.buffer
	block, separator, err = t.listed(i)
	d.buffer, t.keyBuffer = t.keyBuffer, nil
	return block, separator, err
}

// advance moves a reader to its next listed block.
func (d *Division) advance(t *tableReader) error {
	t.block = t.end
	if t.entry == t.layout.seeks {
		return nil
	}
	block, bound, err := d.listed(t, t.entry)
	if err != nil || block >= t.end {
		return err
	}
	bound = bound[:min(len(bound), longestBound)]
	if d.groupOf != nil {
		bound = d.groupOf(bound)
	}
	t.block, t.bound, t.entry = block, append(t.bound[:0], bound...), t.entry+1
	return nil
}

// Next returns the merge of the next range, or nil after the last. The range takes about size bytes
// of the runs, or more if a group is larger. Its merge may run on any goroutine, once, and holds
// a block of each run. It reads about one of each in vain, so size is best several times that.
func (d *Division) Next(size int64) (merge func(Visit) error, err error) {
	if d.ended {
		return nil, nil
	}
	d.tellPassed()
	r := &keyRange{from: d.from, to: d.options.To, blocks: make([]extent, len(d.tables))}
	for i, t := range d.tables {
		r.blocks[i].at = t.at
	}
	if err := d.passBlocks(size); err != nil {
		return nil, err
	}
	d.ended = len(d.ahead) == 0 || r.to != nil && bytes.Compare(d.ahead[0].bound, r.to) >= 0
	if !d.ended {
		r.to = slices.Clone(d.ahead[0].bound)
	}
	for i, t := range d.tables {
		if d.ended {
			t.at, t.block = t.end, t.end
		}
		r.blocks[i].end = t.block
		r.bytes += t.at - r.blocks[i].at
	}
	d.from, d.begun = r.to, append(d.begun, r)
	return func(visit Visit) error { return d.merge(r, visit) }, nil
}

// passBlocks passes the blocks with the least bounds, until it has so many bytes and the next bound is greater.
func (d *Division) passBlocks(size int64) error {
	last := slices.Clone(d.from)
	for len(d.ahead) > 0 {
		t := d.ahead[0]
		if bytes.Compare(t.bound, last) > 0 {
			if size <= 0 {
				return nil
			}
			last = append(last[:0], t.bound...)
		}
		size, t.at = size-(t.block-t.at), t.block
		if err := d.advance(t); err != nil {
			return err
		}
		if t.block < t.end {
			heap.Fix(&d.ahead, 0)
		} else {
			heap.Pop(&d.ahead)
		}
	}
	return nil
}

func (d *Division) tellPassed() {
	for len(d.begun) > 1 && d.begun[0].done.Load() {
		d.begun = d.begun[1:]
		for i, t := range d.tables {
			if file, ok := t.file.(interface{ Passed(from, to int64) }); ok {
				file.Passed(t.first, d.begun[0].blocks[i].at)
			}
		}
	}
}

func (d *Division) merge(r *keyRange, visit Visit) error {
	defer r.done.Store(true)
	l, err := d.takeLane()
	if err != nil {
		return err
	}
	defer d.returnLane(l)
	// Neighbours read some of the same blocks, of which progress is told only once.
	untold := r.bytes
	progress := func(bytes int64) {
		if bytes = min(bytes, untold); bytes > 0 && d.options.Progress != nil {
			d.options.Progress(bytes)
		}
		untold -= bytes
	}
	tree := loserTree{cursors: l.cursors, from: r.from, to: r.to, room: l.slab}
	for i, t := range d.tables {
		c, size := &tree.cursors[1+i], t.bufferSize()
		*c = cursor{
			run: t.run, layout: t.layout, file: t.file, at: r.blocks[i].at, end: r.blocks[i].end,
			buffer: tree.room[:size], keyBuffer: c.keyBuffer, unpacked: c.unpacked, progress: progress,
		}
		tree.room = tree.room[size:]
		if err := c.begin(); err != nil {
			return err
		}
	}
	if err := tree.each(visit); err != nil {
		return err
	}
	progress(untold)
	return nil
}

func (t *tableReader) bufferSize() int { return bufferSize(t.end - t.first) }

func (d *Division) takeLane() (*lane, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.idle) - 1; last >= 0 {
		l := d.idle[last]
		d.idle = d.idle[:last]
		return l, nil
	}
	total, longest := 0, 0
	for _, t := range d.tables {
		total, longest = total+t.bufferSize(), max(longest, t.run.Longest+recordOverhead)
	}
	slab, err := memory.Alloc(total + longest)
	return &lane{slab, make([]cursor, 1+len(d.tables))}, err
}

func (d *Division) returnLane(l *lane) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = append(d.idle, l)
}

// Close releases the files and the memory. No merge may be running.
func (d *Division) Close() {
	for _, t := range d.tables {
		t.file.Close()
	}
	for _, l := range d.idle {
		memory.Free(l.slab)
	}
	d.tables, d.idle, d.ended = nil, nil, true
}

// A tableHeap has the reader with the least bound first.
type tableHeap []*tableReader

func (h tableHeap) Len() int           { return len(h) }
func (h tableHeap) Less(i, j int) bool { return bytes.Compare(h[i].bound, h[j].bound) < 0 }
func (h tableHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *tableHeap) Push(t any)        { *h = append(*h, t.(*tableReader)) }

func (h *tableHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
