package parquet

import (
	"bytes"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/mrstream/mrstream/internal/format/codec"
)

// readPage decompresses one page in so much memory, all of which it may use to hold that whole.
func readPage(codecNumber int, stored []byte, size int, limit int64) (plain []byte, err error) {
	defer catch(&err)
	c := newColumn(&Node{}, &shared{budget: budget{limit: limit}, allowanceCost: 1})
	defer c.free()
	r := &c.pages
	r.open(inMemory{Reader: bytes.NewReader(stored)}, chunk{stored: int64(len(stored))}, leastStep, limit)
	r.header = pageHeader{stored: len(stored), sum: crc32.ChecksumIEEE(stored)}
	r.body = pageBody{from: &r.stored, left: len(stored), sums: true}
	for r.values = r.decompress(codecNumber, size, &r.valuesRoom, false); r.values.remaining() > 0; {
		plain = append(plain, r.values.take(int(min(r.values.remaining(), 1000)))...)
	}
	r.finish(&r.values)
	return plain, nil
}

// snappyInFragments compresses as Snappy's own library does, with no match across 64 KiB.
func snappyInFragments(plain []byte) []byte {
	stored := []byte{byte(len(plain)) | 0x80, byte(len(plain)>>7) | 0x80, byte(len(plain)>>14) | 0x80, byte(len(plain) >> 21)}
	for fragment := range slices.Chunk(plain, matchReach) {
		block := s2.EncodeSnappy(nil, fragment)
		stored = append(stored, block[slices.IndexFunc(block, func(b byte) bool { return b < 0x80 })+1:]...)
	}
	return stored
}

func TestLargePagesStream(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var plain []byte
	for len(plain) < 5<<20 {
		// Noise, and matches from near and far that may overlap themselves.
		for range 1 << random.IntN(10) {
			plain = append(plain, byte(random.Uint32()))
		}
		back := 1 + random.IntN(min(len(plain), 1<<random.IntN(17)))
		for range 1 << random.IntN(12) {
			plain = append(plain, plain[len(plain)-back])
		}
	}
	var gzipped, brotlied bytes.Buffer
	z, b := gzip.NewWriter(&gzipped), brotli.NewWriterOptions(&brotlied, brotli.WriterOptions{Quality: 2, LGWin: 20})
	_, _ = z.Write(plain)
	_, _ = b.Write(plain)
	_, _ = z.Close(), b.Close()
	inLZ4 := make([]byte, lz4.CompressBlockBound(len(plain)))
	n, _ := lz4.CompressBlock(plain, inLZ4, nil)
	frames, _ := zstd.NewWriter(nil, zstd.WithWindowSize(1<<20))
	for number, stored := range map[int][]byte{
		uncompressed: plain, snappyCodec: snappyInFragments(plain), gzipCodec: gzipped.Bytes(), brotliCodec: brotlied.Bytes(),
		zstdCodec: frames.EncodeAll(plain, nil), lz4Codec: inLZ4[:n], hadoopLZ4Codec: inLZ4[:n],
	} {
		for _, limit := range []int64{4 << 20, ample} {
			if got, err := readPage(number, stored, len(plain), limit); err != nil || !bytes.Equal(got, plain) {
				t.Errorf("codec %d in %d bytes: got %d bytes, %v", number, limit, len(got), err)
			}
			for _, size := range []int{len(plain) - 1, len(plain) + 1} {
				if _, err := readPage(number, stored, size, limit); !errors.Is(err, ErrDamaged) {
					t.Errorf("codec %d in %d bytes, with a wrong size: got %v", number, limit, err)
				}
			}
			if _, err := readPage(number, stored[:len(stored)/2], len(plain), limit); !errors.Is(err, ErrDamaged) {
				t.Errorf("codec %d in %d bytes, cut short: got %v", number, limit, err)
			}
		}
	}
}

func TestSnappyThatReachesFarBackIsReadWhole(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	plain := slices.Concat(noise, noise)
	stored := s2.EncodeSnappyBetter(nil, plain)
	_, err := readPage(snappyCodec, stored, len(plain), 1<<20)
	short, ok := errors.AsType[*codec.MemoryError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	if got, err := readPage(snappyCodec, stored, len(plain), short.Need); err != nil || !bytes.Equal(got, plain) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}
