package hdfs

import (
	"bytes"
	"io"
	"os"
)

// heldBytes is how much of a file's start stays in memory. A file of that size or less needs no disk.
const heldBytes = 256 << 10

// maxSpool is more than a DataNode can have taken without having completed its blocks. It is a
// variable for tests' sake.
var maxSpool int64 = 1 << 30

// A backlog keeps the start and the end of what was written to a file.
type backlog struct {
	size int64
	held []byte
	// spool is a ring that has the last maxSpool bytes of those after held.
	spool *os.File
	// err is why the spool was given up. Only a DataNode's failure would make that matter.
	err error
}

// hold reports whether the file, with p, is still all in memory.
func (b *backlog) hold(p []byte) bool {
	need := b.size + int64(len(p))
	if need > heldBytes {
		return false
	}
	if need > int64(cap(b.held)) {
		b.held = append(make([]byte, 0, min(2*need, heldBytes)), b.held...)
	}
	b.held, b.size = append(b.held, p...), need
	return true
}

// add takes what hold has not.
func (b *backlog) add(p []byte) {
	at := b.size - int64(len(b.held))
	b.size += int64(len(p))
	if b.spool == nil && b.err == nil {
		if b.spool, b.err = os.CreateTemp("", "mrstream-upload-"); b.err == nil {
			b.err = os.Remove(b.spool.Name())
		}
	}
	for len(p) > 0 && b.err == nil {
		var n int
		n, b.err = b.spool.WriteAt(p[:min(int64(len(p)), maxSpool-at%maxSpool)], at%maxSpool)
		p, at = p[n:], at+int64(n)
	}
	if b.err != nil {
		b.close()
	}
}

// replay returns the whole file. It takes from stored what the ring has overwritten.
func (b *backlog) replay(stored io.ReaderAt) io.Reader {
	start := int64(len(b.held))
	if b.spool == nil {
		return bytes.NewReader(b.held)
	}
	lost := max(b.size-start-maxSpool, 0)
	oldest, spooled := lost%maxSpool, b.size-start-lost
	return io.MultiReader(
		bytes.NewReader(b.held), io.NewSectionReader(stored, start, lost),
		io.NewSectionReader(b.spool, oldest, spooled-oldest), io.NewSectionReader(b.spool, 0, oldest),
	)
}

func (b *backlog) close() {
	if b.spool != nil {
		b.spool.Close()
		b.spool = nil
	}
}
