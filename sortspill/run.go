package sortspill

import "encoding/binary"

// A Run describes a file of sorted records. It is plain data, and can go to another process.
type Run struct {
	Name    string // from the function that created the file
	Size    int64
	Longest int    // the most bytes that one record's key and value take
	Sum     uint64 // a digest of the content
	Layout  []byte // the rest of what reading it takes, in this version's own encoding
	Weights []byte `json:",omitempty"` // for [Weigh], in the same way; a merge does without them
	// Index, if [Compact] has set it, spares a merge one read of the file. It takes a few bytes
	// for each partition, and may be dropped.
	Index []byte `json:",omitempty"`
}

type layout struct {
	partitions int
	compressed bool
	seeks      int // entries in the table of blocks
	// occupied has bit p mod 256 set if partition p has records, so that many reducers need
	// not each open many tiny runs.
	occupied [32]byte
}

func (l *layout) mayHold(partition int) bool { return l.occupied[partition/8%32]>>(partition%8)&1 != 0 }
func (l *layout) occupy(partition int)       { l.occupied[partition/8%32] |= 1 << (partition % 8) }
func (l *layout) occupiedLen() int           { return min((l.partitions+7)/8, len(l.occupied)) }

const layoutHead = 9

func (l *layout) encode() []byte {
	out := make([]byte, layoutHead, layoutHead+l.occupiedLen())
	binary.LittleEndian.PutUint32(out, uint32(l.partitions))
	binary.LittleEndian.PutUint32(out[4:], uint32(l.seeks))
	if l.compressed {
		out[8] = 1
	}
	return append(out, l.occupied[:l.occupiedLen()]...)
}

func (r *Run) layout() (l layout, err error) {
	if in := r.Layout; len(in) > layoutHead {
		l = layout{partitions: int(binary.LittleEndian.Uint32(in)), seeks: int(binary.LittleEndian.Uint32(in[4:])), compressed: in[8] != 0}
		if copy(l.occupied[:], in[layoutHead:]) == l.occupiedLen() {
			return l, nil
		}
	}
	return l, damaged(r, "its description is incomplete")
}
