package sortspill

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/mrstream/mrstream/internal/memory"
)

// A run is each partition's blocks, then a table of blocks that are not their partition's
// first, then one index entry per partition.
//
//	block:       payload length (4), checksum (8), records
//	record:      shared, rest<<1|repeated, value length, [count], key bytes, value
//	index entry: start (8), end (8), checksum (8)
//
// Numbers in a record are varints. Its key is the first shared bytes of the key
// before it and rest more; only those are stored, except at the start of a block.
// Rest is 0 for the same key again. Otherwise shared is the firstDifference of the two keys,
// which a merge caps at farStart.
// A payload is at most blockSize bytes, unless it is a single record. Checksums are
// mixed with position and length, so that data in the wrong place is damage too. The top
// bit of the length marks a payload that is compressed, as an S2 block.
const (
	blockHeader = 12
	blockSize   = 64 << 10
	// A block of each run should fit the processor's cache. Compression does better with the largest.
	usualBlockSize = 16 << 10
	leastBlockSize = 256
	recordOverhead = 4 * binary.MaxVarintLen32
	indexEntrySize = 24
	writeSize      = 256 << 10
	compressedFlag = 1 << 31
)

// runWriter keeps its first error for finish.
type runWriter struct {
	w       io.Writer
	err     error
	run     Run
	layout  layout
	pending []byte  // whole blocks, then the open one
	block   int     // where the open block starts in pending
	ends    []int64 // of the partitions before the current one
	// weights has the bytes of the same partitions' records, repeats included, and weight those of the current one.
	weights []int64
	weight  int64
	table   tableWriter
	// seekable is set if the run may be read from a key on, and so needs its table filled.
	seekable  bool
	fullBlock int // the size at which a block is closed
	packed    []byte
}

func (w *runWriter) reset(to io.Writer, name string, l layout) {
	if w.pending == nil {
		w.pending = make([]byte, 0, writeSize+blockSize+2*blockHeader)
	}
	w.w, w.err, w.run, w.layout = to, nil, Run{Name: name}, l
	w.pending, w.block, w.ends = w.pending[:blockHeader], 0, w.ends[:0]
	w.weights, w.weight = w.weights[:0], 0
	w.table.reset()
	if w.fullBlock = usualBlockSize; l.compressed {
		w.fullBlock = blockSize
	}
}

func (w *runWriter) partition() int { return len(w.ends) }

// seek ends all partitions before the given one.
func (w *runWriter) seek(partition int) {
	w.closeBlock()
	for len(w.ends) < partition {
		w.ends = append(w.ends, w.run.Size+int64(w.block))
		w.weights, w.weight = append(w.weights, w.weight), 0
	}
}

func (w *runWriter) add(key []byte, shared int, value []byte, count int) {
	size := len(key) + len(value)
	w.run.Longest = max(w.run.Longest, size)
	w.weight += int64(size+1) * int64(count)
	used := len(w.pending) - w.block - blockHeader
	if used+size+recordOverhead > w.fullBlock {
		w.closeBlock()
		used = 0
	}
	if used == 0 && w.seekable {
		w.listBlock(key, shared)
	}
	out, rest := w.pending, (len(key)-shared)<<1
	if rest |= min(count-1, 1); shared|rest|len(value) < 0x80 {
		out = append(out, byte(shared), byte(rest), byte(len(value)))
	} else {
		out = binary.AppendUvarint(out, uint64(shared))
		out = binary.AppendUvarint(out, uint64(rest))
		out = binary.AppendUvarint(out, uint64(len(value)))
	}
	if count > 1 {
		out = binary.AppendUvarint(out, uint64(count))
	}
	if size+recordOverhead > blockSize {
		w.pending = out
		w.writeLongBlock(key, value)
		return
	}
	if used > 0 {
		key = key[shared:]
	}
	w.pending = memory.AppendShort(memory.AppendShort(out, key), value)
}

// listBlock enters the open block in the table, unless it is its partition's first.
func (w *runWriter) listBlock(key []byte, shared int) {
	if start := w.run.Size + int64(w.block); start > 0 && (len(w.ends) == 0 || start > w.ends[len(w.ends)-1]) {
		w.table.list(start, key, shared)
	}
}

// cutBlock closes the open block early, unless it would be mostly overhead, and has the next one listed.
func (w *runWriter) cutBlock() {
	w.table.next = 0
	if len(w.pending)-w.block >= leastBlockSize {
		w.closeBlock()
	}
}

// writeLongBlock ends the open block with a key and value too long to buffer.
func (w *runWriter) writeLongBlock(key, value []byte) {
	digest, length := crc32.NewIEEE(), 0
	for _, piece := range [][]byte{w.pending[w.block+blockHeader:], key, value} {
		_, _ = digest.Write(piece) // Never fails.
		length += len(piece)
	}
	w.table.payloads += length
	w.seal(length, uint64(digest.Sum32()))
	w.write(w.pending)
	w.write(key)
	w.write(value)
	w.pending, w.block = w.pending[:blockHeader], 0
}

func (w *runWriter) closeBlock() {
	payload := w.pending[w.block+blockHeader:]
	if len(payload) == 0 {
		return
	}
	w.table.payloads += len(payload)
	flag := 0
	if w.layout.compressed {
		if w.packed = s2.Encode(w.packed[:cap(w.packed)], payload); len(w.packed) < len(payload) {
			payload, flag = payload[:copy(payload, w.packed)], compressedFlag
			w.pending = w.pending[:w.block+blockHeader+len(payload)]
		}
	}
	w.seal(len(payload)|flag, checksum(payload))
	if len(w.pending) >= writeSize {
		w.write(w.pending)
		w.pending = w.pending[:0]
	}
	w.block = len(w.pending)
	w.pending = w.pending[:w.block+blockHeader]
}

func (w *runWriter) seal(length int, sum uint64) {
	start := w.run.Size + int64(w.block)
	sum += uint64(start) + uint64(length)
	binary.LittleEndian.PutUint32(w.pending[w.block:], uint32(length))
	binary.LittleEndian.PutUint64(w.pending[w.block+4:], sum)
	w.run.Sum = w.run.Sum*0x9e3779b97f4a7c15 + sum
}

func (w *runWriter) write(p []byte) {
	if w.err == nil && len(p) > 0 {
		_, w.err = w.w.Write(p)
	}
	w.run.Size += int64(len(p))
}

func (w *runWriter) finish() error {
	w.seek(w.layout.partitions)
	out, start := w.table.appendEntries(append(w.pending[:w.block], w.table.separators...)), int64(0)
	w.layout.seeks = len(w.table.entries)
	for partition, end := range w.ends {
		out = binary.LittleEndian.AppendUint64(out, uint64(start))
		out = binary.LittleEndian.AppendUint64(out, uint64(end))
		out = binary.LittleEndian.AppendUint64(out, indexSum(out[len(out)-16:], partition, &w.run))
		if end > start {
			w.layout.occupy(partition)
		}
		start = end
	}
	w.write(out)
	w.run.Layout, w.run.Weights = w.layout.encode(), encodeWeights(w.weights)
	return w.err
}

// checksum is CRC-32, which processors compute several times as fast as any general hash.
func checksum(p []byte) uint64 { return uint64(crc32.ChecksumIEEE(p)) }

// indexSum ties an index entry to its partition and to the run's content.
func indexSum(bounds []byte, partition int, run *Run) uint64 {
	return checksum(bounds) + uint64(partition) + run.Sum
}
