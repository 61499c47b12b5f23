package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// bgzipMember is a member as bgzip writes it, with its own size in its header.
func bgzipMember(plain []byte) []byte {
	var out bytes.Buffer
	w := must(gzip.NewWriterLevel(&out, 1))
	w.Extra = []byte(bgzipSizeField + "\x00\x00")
	must(w.Write(plain))
	must(0, w.Close())
	binary.LittleEndian.PutUint16(out.Bytes()[16:], uint16(out.Len()-1))
	return out.Bytes()
}

const bgzipEnd = "\x1f\x8b\x08\x04\x00\x00\x00\x00\x00\xff\x06\x00BC\x02\x00\x1b\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"

func bgzip(plain []byte) (packed []byte) {
	for block := range slices.Chunk(plain, 0xff00) {
		packed = append(packed, bgzipMember(block)...)
	}
	return append(packed, bgzipEnd...)
}

// zstdFrames alternates between frames that tell their plain size and, as pzstd writes them, frames
// that don't and that follow a skippable one.
func zstdFrames(plain []byte, size int) (packed []byte) {
	whole, sized := must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(mib))), true
	for block := range slices.Chunk(plain, size) {
		sized = !sized
		if sized {
			packed = whole.EncodeAll(block, packed)
		} else {
			packed = slices.Concat(packed, []byte("\x50\x2a\x4d\x18\x04\x00\x00\x00size"), encode(named("zstd"), block))
		}
	}
	return packed
}

// An outcome is all that a caller can see of a reader.
type outcome struct {
	plain   []byte
	err     error
	awaits  bool
	batched int // bytes that were decoded ahead
}

func readOn(cores int, c *Codec, packed io.Reader, memory int64) (o outcome) {
	z := c.NewReader(packed, memory)
	defer z.Close()
	z.DecodeAhead(cores)
	for block := make([]byte, 100_000); o.err == nil; {
		var n int
		n, o.err = z.Read(block)
		o.plain = append(o.plain, block[:n]...)
		if z.inBatch {
			o.batched += n
		}
	}
	o.awaits = isEnd(o.err) && z.AwaitsEndMarker()
	return o
}

// wantAsStreamed returns the outcome of decoding ahead. The file ends with the given error.
func wantAsStreamed(t *testing.T, what string, c *Codec, packed []byte, end error, memory int64) outcome {
	t.Helper()
	read := func(cores int) outcome {
		return readOn(cores, c, io.MultiReader(bytes.NewReader(packed), iotest.ErrReader(end)), memory)
	}
	got, want := read(3), read(1)
	if !bytes.Equal(got.plain, want.plain) || got.awaits != want.awaits || fmt.Sprintf("%T %[1]v", got.err) != fmt.Sprintf("%T %[1]v", want.err) {
		t.Errorf("%s: got %d bytes, %v, awaits %v; streaming gives %d bytes, %v, awaits %v",
			what, len(got.plain), got.err, got.awaits, len(want.plain), want.err, want.awaits)
	}
	return got
}

func TestDecodesAhead(t *testing.T) {
	gz, zst, plain := named("gzip"), named("zstd"), text(1, 3*mib)
	blocks, frames, one := bgzip(plain), zstdFrames(plain, 300*kib), encode(gz, plain)
	var wide bytes.Buffer
	w := must(zstd.NewWriter(&wide, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(32*mib)))
	must(w.Write(plain))
	must(0, w.Close())
	large := encode(zst, slices.Concat(plain, make([]byte, 8*mib)))
	for _, c := range []struct {
		name         string
		codec        *Codec
		packed       []byte
		memory       int64
		least, most  int // MiB that are decoded ahead, rounded
		awaits, fail bool
	}{
		{name: "bgzip", codec: gz, packed: blocks, memory: plenty, least: 3, most: 3},
		{name: "no end marker", codec: gz, packed: blocks[:len(blocks)-len(bgzipEnd)], memory: plenty, least: 3, most: 3, awaits: true},
		{name: "padded", codec: gz, packed: slices.Concat(blocks, make([]byte, 512)), memory: plenty, least: 3, most: 3},
		{name: "mixed with plain gzip", codec: gz, packed: slices.Concat(blocks, one, blocks, one), memory: plenty, least: 6, most: 6},
		{name: "plain gzip", codec: gz, packed: slices.Concat(one, one), memory: plenty},
		{name: "bgzip without room", codec: gz, packed: blocks, memory: 4 * mib},
		{name: "frames", codec: zst, packed: frames, memory: plenty, least: 3, most: 3},
		{name: "one frame", codec: zst, packed: large, memory: plenty},
		{name: "frames too large among others", codec: zst, packed: slices.Concat(frames, large, large, frames), memory: 24 * mib, least: 5, most: 6},
		{name: "a window that leaves no room", codec: zst, packed: slices.Concat(frames, wide.Bytes(), frames), memory: 36 * mib, least: 3, most: 3},
		{name: "a window too large", codec: zst, packed: slices.Concat(frames, wide.Bytes()), memory: 24 * mib, least: 3, most: 3, fail: true},
		{name: "trailing text", codec: zst, packed: slices.Concat(frames, []byte("the end")), memory: plenty, least: 3, most: 3, fail: true},
	} {
		got := wantAsStreamed(t, c.name, c.codec, c.packed, io.EOF, c.memory)
		if batched := (got.batched + mib/2) / mib; batched < c.least || batched > c.most || got.awaits != c.awaits || isEnd(got.err) == c.fail {
			t.Errorf("%s: %d bytes were decoded ahead; %v, awaits %v", c.name, got.batched, got.err, got.awaits)
		}
	}
}

func TestDamageAheadIsAsStreamed(t *testing.T) {
	plain, random := text(2, 5*mib/2), rand.New(rand.NewPCG(2, 0))
	for name, packed := range map[string][]byte{"gzip": bgzip(plain), "zstd": zstdFrames(plain, 200*kib)} {
		c := named(name)
		var starts []int
		for at := range packed {
			if c.starts(packed[at:]) {
				starts = append(starts, at)
			}
		}
		for round := range 24 {
			// Half of the faults lie in the headers and trailers that measuring goes by.
			at := random.IntN(len(packed))
			if round%2 == 0 {
				at = starts[1+random.IntN(len(starts)-1)] - 14 + random.IntN(34)
			}
			flipped := slices.Clone(packed)
			flipped[at] ^= 1 << random.IntN(8)
			wantAsStreamed(t, fmt.Sprint(name, " flipped at ", at), c, flipped, io.EOF, plenty)
			end := []error{io.EOF, io.EOF, errors.New("connection lost")}[round%3]
			wantAsStreamed(t, fmt.Sprint(name, " cut at ", at), c, packed[:at], end, plenty)
		}
	}
}

// A size that takes in more than its member must not let that pass.
func TestBgzipSizeIsNotTrusted(t *testing.T) {
	member := bgzipMember(text(3, 1000))
	padded := slices.Concat(member, make([]byte, 8))
	binary.LittleEndian.PutUint16(padded[16:], uint16(len(padded)-1))
	if got := wantAsStreamed(t, "padded", named("gzip"), slices.Concat(member, padded, member), io.EOF, plenty); isEnd(got.err) {
		t.Error("zero bytes between members have passed")
	}
}

// TestMain sees that no goroutine is left.
func TestCloseWhileDecodingAhead(t *testing.T) {
	plain := text(4, 4*mib)
	z := named("gzip").NewReader(bytes.NewReader(bgzip(plain)), plenty)
	z.DecodeAhead(4)
	start := make([]byte, 200*kib)
	must(io.ReadFull(z, start))
	if !z.inBatch || !bytes.HasPrefix(plain, start) {
		t.Error("the second member was not decoded ahead")
	}
	must(0, z.Close())
}

func TestPzstdFileThatEndsAfterAnnouncingAFrame(t *testing.T) {
	c, announcement := named("zstd"), []byte(pzstdHeader+"\x00\x01\x00\x00")
	frame := encode(c, text(1, 50_000))
	for _, frames := range []int{0, 1, 5} {
		cut := append(bytes.Repeat(slices.Concat(announcement, frame), frames), announcement...)
		for _, cores := range []int{1, 4} {
			if got := readOn(cores, c, bytes.NewReader(cut), 256*mib); !strings.Contains(fmt.Sprint(got.err), "cut short") {
				t.Errorf("after %d frames on %d cores: %v", frames, cores, got.err)
			}
		}
	}
	// Another writer may end a file with such a frame of its own.
	wantPlain(t, c, slices.Concat(frame, announcement), text(1, 50_000))
}
