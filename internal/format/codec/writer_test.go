package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
)

func TestRoundTripHoweverWritten(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		for _, plain := range [][]byte{nil, {0}, make([]byte, pieceSize), slices.Concat(text(1, 200*kib), noise(100*kib))} {
			packed := encode(c, plain)
			wantPlain(t, c, packed, plain)

			var out bytes.Buffer
			w := must(c.NewWriter(&out))
			for piece := range slices.Chunk(plain, 777) {
				must(w.Write(piece))
			}
			if err := errors.Join(w.Close(), w.Close()); err != nil || !bytes.Equal(out.Bytes(), packed) {
				t.Errorf("%d bytes in small writes give other output, %v", len(plain), err)
			}
		}
	})
}

func TestToolsReadOurOutput(t *testing.T) {
	for _, name := range []string{"gzip", "bzip2", "zstd", "xz", "lz4"} {
		t.Run(name, func(t *testing.T) {
			for _, plain := range [][]byte{nil, slices.Concat(text(1, 300*kib), noise(50*kib))} {
				if got := tool(t, name+" -dc", encode(named(name), plain)); !bytes.Equal(got, plain) {
					t.Errorf("got %d bytes; want %d", len(got), len(plain))
				}
			}
		})
	}
}

func TestWriteErrorIsReported(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		r, closed := io.Pipe()
		r.Close()
		w, err := c.NewWriter(closed)
		if err == nil {
			_, _ = w.Write(text(1, 1000))
			err = w.Close()
		}
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	})
	if _, err := named("utf-16").NewWriter(io.Discard); err == nil {
		t.Error("utf-16 has a writer")
	}
}

func TestBlockCoder(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		b := c.NewBlockCoder(plenty)
		for _, size := range []int{10, 0, 1, 300 * kib, 257} {
			plain := text(uint64(size), size)
			packed, kept := bytes.CutPrefix(must(b.Encode([]byte("old"), plain)), []byte("old"))
			if !kept || !bytes.Equal(packed, encode(c, plain)) {
				t.Fatalf("%d bytes: Encode differs from a writer", size)
			}
			// Failures come first, to show that they leave nothing behind.
			_, err := b.Decode(nil, packed[:len(packed)-1], size)
			wantFailure(t, c, "cut", err)
			for _, limit := range []int{size - 1, size / 2} {
				if _, err := b.Decode(nil, packed, limit); size > 0 && !errors.Is(err, ErrTooLarge) {
					t.Fatalf("%d bytes, limit %d: got %v; want ErrTooLarge", size, limit, err)
				}
			}
			got, err := b.Decode([]byte("old"), packed, size)
			if err != nil || string(got) != "old"+string(plain) || cap(got) > size+8 {
				t.Fatalf("%d bytes: got %d with room for %d, %v", size, len(got), cap(got), err)
			}
		}
	})
}
