package held

import "github.com/mrstream/mrstream/internal/memory"

// slabSize is a few huge pages. Each writer fills a slab of its own, so that a file lies in few
// pieces, and no two cores clear the same page.
const slabSize = 8 << 20

// slabs is the memory that files are cut from. None is reused, so a reader can outlive a Remove.
type slabs struct {
	all [][]byte
	// unused has the ends of those that no writer is filling.
	unused [][]byte
}

func (s *slabs) size() int64 { return int64(len(s.all)) * slabSize }

// take returns nil if nothing is unused and no slab can be added.
func (s *slabs) take(mayGrow bool) []byte {
	if last := len(s.unused) - 1; last >= 0 {
		room := s.unused[last]
		s.unused = s.unused[:last]
		return room
	}
	if !mayGrow {
		return nil
	}
	slab, err := memory.Alloc(slabSize)
	if err != nil {
		return nil // The store will do.
	}
	s.all = append(s.all, slab)
	return slab
}

func (s *slabs) giveBack(room []byte) {
	if len(room) > 0 {
		s.unused = append(s.unused, room)
	}
}

func (s *slabs) free() {
	for _, slab := range s.all {
		memory.Free(slab)
	}
	*s = slabs{}
}
