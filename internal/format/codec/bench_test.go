package codec

import (
	"bytes"
	"io"
	"testing"
)

func BenchmarkCodecs(b *testing.B) {
	plain := text(1, 8*mib)
	for _, name := range WritableNames() {
		c := named(name)
		packed := encode(c, plain)
		b.Run(name+"/read", func(b *testing.B) {
			b.SetBytes(int64(len(plain)))
			for b.Loop() {
				must(io.Copy(io.Discard, c.NewReader(bytes.NewReader(packed), plenty)))
			}
		})
		b.Run(name+"/write", func(b *testing.B) {
			b.SetBytes(int64(len(plain)))
			for b.Loop() {
				encode(c, plain)
			}
		})
		coder, tiny, buffer := c.NewBlockCoder(plenty), encode(c, plain[:50]), make([]byte, 0, kib)
		b.Run(name+"/decode-tiny", func(b *testing.B) {
			for b.Loop() {
				must(coder.Decode(buffer, tiny, kib))
			}
		})
		b.Run(name+"/encode-tiny", func(b *testing.B) {
			for b.Loop() {
				must(coder.Encode(buffer, plain[:50]))
			}
		})
	}
}
