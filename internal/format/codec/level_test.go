package codec

import (
	"bytes"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
)

func eachLeveled(t *testing.T, test func(*testing.T, *Codec)) {
	for _, c := range codecs {
		if c.levels.set != nil {
			t.Run(c.Name, func(t *testing.T) { test(t, c) })
		}
	}
}

func atLevel(c *Codec, level int) *Codec { return must(c.AtLevel(strconv.Itoa(level))) }

func TestLevelsReadBackAndTheLastIsSmaller(t *testing.T) {
	// The repeat lies too far back for the lowest levels that go by a window.
	plain := slices.Concat(text(1, 300*kib), text(1, 100*kib))
	eachLeveled(t, func(t *testing.T, c *Codec) {
		for level := c.levels.least; level <= c.levels.most; level++ {
			for _, short := range [][]byte{nil, plain[:5*kib]} {
				wantPlain(t, c, encode(atLevel(c, level), short), short)
			}
		}
		fast, small := encode(atLevel(c, c.levels.least), plain), encode(atLevel(c, c.levels.most), plain)
		wantPlain(t, c, fast, plain)
		wantPlain(t, c, small, plain)
		if len(small) >= len(fast) {
			t.Errorf("the last level gives %d bytes, and the first %d", len(small), len(fast))
		}
	})
}

func TestLevelsStateTheirMemory(t *testing.T) {
	plain := slices.Concat(noise(100*kib), text(1, 850*kib))
	eachLeveled(t, func(t *testing.T, c *Codec) {
		for _, level := range []int{c.levels.least, 2, 6, c.levels.most} {
			leveled := atLevel(c, level)
			got := held(func() any {
				w := must(leveled.NewWriter(io.Discard))
				must(w.Write(plain))
				return w
			})
			if t.Logf("level %d holds %d KiB of %d", level, got/kib, leveled.WriteMemory()/kib); got > leveled.WriteMemory() {
				t.Fail()
			}
		}
	})
}

func TestLargeEncodersDoNotPileUp(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	plain := text(1, pieceSize)
	for _, c := range []*Codec{atLevel(named("zstd"), 19), atLevel(named("xz"), 6).Serial()} {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		for range 3 {
			encode(c, plain)
		}
		runtime.ReadMemStats(&after)
		if grown := int64(after.HeapAlloc - before.HeapAlloc); grown > c.WriteMemory()*3/2 {
			t.Errorf("%s: the heap grew by %d MiB, for encoders of %d", c.Name, grown/mib, c.WriteMemory()/mib)
		}
	}
}

func TestDefaultsAreTheDocumentedLevels(t *testing.T) {
	plain := text(1, 250*kib)
	for name, level := range map[string]int{"gzip": 5, "deflate": 5, "zstd": 3, "bzip2": 2, "lz4": 1, "hadoop-lz4": 1} {
		const header = 2 // zlib's tells a chosen level from the default.
		if !bytes.Equal(encode(named(name), plain)[header:], encode(atLevel(named(name), level), plain)[header:]) {
			t.Errorf("the default of %s is not level %d", name, level)
		}
	}
}
