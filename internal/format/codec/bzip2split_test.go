package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// readOwned reads a split no further than it takes to learn Owned.
func readOwned(file io.ReaderAt, size, start, end int64) ([]byte, error) {
	s, err := OpenBzip2Split(file, size, start, end)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	var plain []byte
	for p := make([]byte, 4096); s.Owned() == math.MaxInt64; {
		n, err := s.Read(p)
		if err != nil && !isEnd(err) {
			return nil, err
		}
		plain = append(plain, p[:n]...)
	}
	return plain[:s.Owned()], nil
}

func readSplits(packed []byte, splitSize int) (parts [][]byte, err error) {
	for start := 0; start == 0 || start < len(packed); start += splitSize {
		part, err := readOwned(bytes.NewReader(packed), int64(len(packed)), int64(start), int64(min(start+splitSize, len(packed))))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func wantEachByteOnce(t *testing.T, packed, plain []byte, splitSize int) {
	t.Helper()
	parts, err := readSplits(packed, splitSize)
	if got := slices.Concat(parts...); err != nil || !bytes.Equal(got, plain) {
		t.Fatalf("splits of %d: got %d bytes, %v; want %d", splitSize, len(got), err, len(plain))
	}
}

// splice builds a stream with a small block for each plain piece, at whatever
// bit it falls on. The block numbered omit is left out, but not of the checksum.
func splice(pieces [][]byte, omit int) []byte {
	out, used := []byte("BZh9"), 32
	put := func(v uint64, n int) {
		for n--; n >= 0; n-- {
			if used%8 == 0 {
				out = append(out, 0)
			}
			out[used/8] |= byte(v>>n&1) << (7 - used%8)
			used++
		}
	}
	var stream streamSum
	for i, piece := range pieces {
		packed := encode(named("bzip2"), piece)
		f := newBitFile(bytes.NewReader(packed), int64(len(packed)), HeadSize)
		stream.add(f.checksumAt(32))
		end, _ := f.markerUpTo(8*f.size - markerBits - checksumBits)
		for pos := int64(32); pos < end && i != omit; pos++ {
			put(f.bits(pos, 1), 1)
		}
	}
	put(endMarker, markerBits)
	put(uint64(stream.sum), checksumBits)
	return out
}

func TestBzip2SplitsGiveEachByteOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		var packed, plain []byte
		for range 1 + random.IntN(4) {
			pieces := make([][]byte, random.IntN(5))
			for i := range pieces {
				pieces[i] = text(random.Uint64(), 1+random.IntN(300))
			}
			packed, plain = append(packed, splice(pieces, -1)...), append(plain, slices.Concat(pieces...)...)
		}
		wantPlain(t, named("bzip2"), packed, plain)
		for _, size := range []int{1 + random.IntN(8), 1 + random.IntN(200), 1 + random.IntN(len(packed)), len(packed)} {
			wantEachByteOnce(t, packed, plain, size)
		}
	}
}

func TestBzip2SplitsOfLargeBlocks(t *testing.T) {
	plain := slices.Concat(noise(400*kib), make([]byte, 6*mib), text(1, 300*kib))
	packed := tool(t, "bzip2 -1", plain)
	for _, size := range []int{30_000, sourceBuffer + 1, 450_000} {
		wantEachByteOnce(t, packed, plain, size)
	}
}

// The lines that Hadoop gives each split of this file.
func TestBzip2OwnershipMatchesHadoop(t *testing.T) {
	packed := testdata("blocks.bz2")
	plain := must(decode(named("bzip2"), packed))
	for size, want := range map[int][]int{300: {3571, 3571, 3571, 3571, 716}, 627: {7142, 7142, 716}} {
		var got []int
		var offset, taken int
		for _, part := range must(readSplits(packed, size)) {
			offset += len(part)
			lines := min(bytes.Count(plain[:offset], []byte("\n"))+1, 15000)
			got, taken = append(got, lines-taken), lines
		}
		if !slices.Equal(got, want) {
			t.Errorf("splits of %d have %v lines; want %v", size, got, want)
		}
	}
}

func TestBzip2SplitReadsOnToTheEnd(t *testing.T) {
	pieces := [][]byte{text(1, 100), text(2, 100), text(3, 100)}
	packed := slices.Concat(splice(nil, -1), splice(pieces[:2], -1), splice(pieces[2:], -1))
	size := int64(len(packed))
	// The first block is at byte 18, yet belongs to the split at 0.
	for _, c := range []struct{ start, end, from, owned int64 }{{0, 1, 0, 100}, {1, 2, 1, 0}, {2, 30, 1, 0}, {2, size, 1, 200}, {size - 9, size, 3, 0}} {
		s := must(OpenBzip2Split(bytes.NewReader(packed), size, c.start, c.end))
		if (s.Owned() == 0) != (c.owned == 0) {
			t.Errorf("%v: Owned is %d on opening", c, s.Owned())
		}
		if got := must(io.ReadAll(s)); !bytes.Equal(got, slices.Concat(pieces[c.from:]...)) || s.Owned() != c.owned || s.Position() != size {
			t.Errorf("%v: got %d bytes, %d owned, at %d", c, len(got), s.Owned(), s.Position())
		}
	}
}

// spelling returns text whose block holds these markers in its map of the bytes in use.
func spelling(markers ...uint64) (plain []byte) {
	for i, marker := range markers {
		for bit := range markerBits {
			if marker>>(markerBits-1-bit)&1 != 0 {
				plain = append(plain, byte(32+i*markerBits+bit))
			}
		}
	}
	return bytes.Repeat(plain, 3)
}

func TestBzip2ChanceMarkers(t *testing.T) {
	pieces := [][]byte{spelling(blockMarker), spelling(endMarker), text(1, 50), spelling(endMarker, blockMarker), text(2, 50)}
	packed := splice(pieces, -1)
	f := newBitFile(bytes.NewReader(packed), int64(len(packed)), HeadSize)
	if found := slices.Collect(f.blockMarkers(0, f.size)); len(found) != len(pieces)+2 {
		t.Fatalf("markers are at %v; want two more than blocks", found)
	}
	for size := 1; size <= len(packed); size++ {
		wantEachByteOnce(t, packed, slices.Concat(pieces...), size)
	}
}

func TestBzip2DamageFailsASplit(t *testing.T) {
	pieces := [][]byte{[]byte("one\n"), []byte("two\n"), spelling(blockMarker), []byte("four\n")}
	first := splice(pieces[:3], -1)
	packed := slices.Concat(first, splice(pieces[3:], -1))
	check := func(what string, damaged []byte, mayBeHarmless bool) {
		t.Helper()
		for _, size := range []int{37, 1000} {
			parts, err := readSplits(damaged, size)
			if err != nil || !mayBeHarmless || !bytes.Equal(slices.Concat(parts...), slices.Concat(pieces...)) {
				wantFailure(t, named("bzip2"), fmt.Sprintf("%s, splits of %d", what, size), err)
			}
		}
	}
	wantEachByteOnce(t, packed, slices.Concat(pieces...), 37)
	for n := range len(packed) {
		if n != len(first) {
			check(fmt.Sprint("cut at ", n), packed[:n], false)
		}
	}
	for bit := range 8 * len(packed) {
		// Padding, the level and unused code tables do not matter to any reader.
		_, err := decode(named("bzip2"), flipped(packed, bit))
		check(fmt.Sprint("bit ", bit), flipped(packed, bit), err == nil)
	}
	for omit := range pieces {
		check(fmt.Sprint("without block ", omit), splice(pieces, omit), false)
	}
	check("trailing garbage", append(packed, "junk"...), false)
}

type failingFile struct {
	io.ReaderAt
	reads int // that succeed before one fails
}

var errDisk = errors.New("broken disk")

func (f *failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.reads--; f.reads == -1 {
		return 0, errDisk
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestBzip2SplitReportsEveryIOError(t *testing.T) {
	packed := encode(named("bzip2"), noise(450_000))
	for reads := 0; ; reads++ {
		file := &failingFile{bytes.NewReader(packed), reads}
		_, err := readOwned(file, int64(len(packed)), 250_000, int64(len(packed)))
		if file.reads >= 0 {
			must(0, err)
			return
		}
		if !errors.Is(err, errDisk) {
			t.Fatalf("read %d failed: got %v", reads, err)
		}
	}
}
