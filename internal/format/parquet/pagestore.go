package parquet

import (
	"io"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
)

// Scratch makes temporary files. Whoever gives it removes those that a failed writer leaves.
type Scratch struct {
	Create func() (name string, w io.WriteCloser, err error)
	Open   func(name string) (store.Reader, error)
	Remove func(name string) error
}

// A pageStore holds the compressed pages of all columns, in the order in which they ended. What a
// long record adds beyond the slab goes to a file, since the record and its decoded value are in memory.
type pageStore struct {
	Scratch
	slab []byte
	size int

	name    string
	writing io.WriteCloser
	reading store.Reader
}

func (s *pageStore) Write(p []byte) (_ int, err error) {
	if s.slab == nil {
		s.slab, err = memory.Alloc(heldSize)
		if err != nil {
			return 0, err
		}
	}
	copied := copy(s.slab[min(s.size, heldSize):], p)
	if s.size += len(p); copied == len(p) {
		return copied, nil
	}
	if s.writing == nil {
		name, file, err := s.Create()
		if err != nil {
			return 0, err
		}
		s.name, s.writing = name, file
	}
	n, err := s.writing.Write(p[copied:])
	return copied + n, err
}

// copy passes on the bytes in a range. Nothing more can be written until a reset.
func (s *pageStore) copy(start, end int, write func([]byte)) {
	write(s.slab[min(start, heldSize):min(end, heldSize)])
	if end <= heldSize {
		return
	}
	if file := s.writing; file != nil {
		s.writing = nil
		check(file.Close())
		opened, err := s.Open(s.name)
		check(err)
		s.reading = opened
	}
	start = max(start, heldSize)
	copyRange(s.reading, int64(start-heldSize), int64(end-heldSize), write)
}

func copyRange(source Source, start, end int64, write func([]byte)) {
	from, buffer := cursor{source: source, offset: start, runEnd: end}, make([]byte, min(end-start, 256<<10))
	for from.offset < end {
		piece := buffer[:min(end-from.offset, int64(len(buffer)))]
		_, err := from.Read(piece)
		check(err)
		write(piece)
	}
}

func (s *pageStore) reset() {
	if s.closeFile(); s.size > heldSize {
		check(s.Remove(s.name))
	}
	s.size = 0
}

func (s *pageStore) closeFile() {
	for _, file := range []io.Closer{s.writing, s.reading} {
		if file != nil {
			_ = file.Close() // Its content is no longer needed.
		}
	}
	s.writing, s.reading = nil, nil
}

func (s *pageStore) free() {
	memory.Free(s.slab)
	s.slab = nil
	s.closeFile()
}
