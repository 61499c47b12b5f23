package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"
)

// held returns how much more of the heap is live while the result of build is.
func held(build func() any) int64 {
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before := live()
	v := build()
	defer runtime.KeepAlive(v)
	return live() - before
}

func TestStatedMemoryIsEnough(t *testing.T) {
	plain := slices.Concat(noise(300*kib), text(1, 900*kib))
	checkReader := func(t *testing.T, c *Codec, packed []byte) {
		stated := c.ReadMemory(packed[:HeadSize])
		got := held(func() any {
			z := c.NewReader(bytes.NewReader(packed), stated)
			must(io.CopyN(io.Discard, z, int64(len(plain)-1)))
			return z
		})
		if t.Logf("the reader holds %d KiB of %d", got/kib, stated/kib); got > stated {
			t.Fail()
		}
		runtime.KeepAlive(packed)
	}
	eachWritable(t, func(t *testing.T, c *Codec) {
		got := held(func() any {
			w := must(c.NewWriter(io.Discard))
			must(w.Write(plain))
			return w
		})
		if t.Logf("the writer holds %d KiB of %d", got/kib, c.WriteMemory()/kib); got > c.WriteMemory() {
			t.Fail()
		}
		checkReader(t, c, encode(c, plain))
	})
	for _, command := range []string{"bzip2 -9", "zstd --long=24", "xz -1", "xz -1 -F lzma", "lz4 -B6 -BD", "lz4 -l"} {
		t.Run(command, func(t *testing.T) {
			packed := tool(t, command, plain)
			checkReader(t, Detect("-", packed), packed)
		})
	}
}

func TestLaterMemberNeedsMoreMemory(t *testing.T) {
	check := func(t *testing.T, c *Codec, greedy, plain []byte) {
		packed := slices.Concat(encode(c, []byte("a")), greedy)
		memory := c.ReadMemory(packed)
		got, err := decodeFrom(c, bytes.NewReader(packed), memory)
		var short *MemoryError
		if !errors.As(err, &short) || short.Need <= memory || string(got) != "a" {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
		if got, err = decodeFrom(c, bytes.NewReader(packed), short.Need); err != nil || string(got) != "a"+string(plain) {
			t.Fatalf("with the memory asked for: got %d bytes, %v", len(got), err)
		}
	}
	for _, command := range []string{"xz -T1 --lzma2=preset=0,dict=16MiB", "zstd --long=24", "lz4 -l"} {
		t.Run(command, func(t *testing.T) {
			packed := tool(t, command, []byte("b"))
			check(t, Detect("-", packed), packed, []byte("b"))
		})
	}
	for _, name := range []string{"snappy", "hadoop-lz4"} {
		t.Run(name, func(t *testing.T) {
			// One chunk of 2 MiB, as Hadoop writes with a larger buffer.
			plain := text(1, 2*mib)
			var packed bytes.Buffer
			must(must(named(name).newEncoder()(&packed)).Write(plain))
			check(t, named(name), packed.Bytes(), plain)
		})
	}
}

func TestHadoopBlockOfManyFullChunks(t *testing.T) {
	for _, c := range []*Codec{named("snappy"), named("hadoop-lz4")} {
		piece := text(1, pieceSize)
		packed := binary.BigEndian.AppendUint32(nil, 20*pieceSize)
		packed = append(packed, bytes.Repeat(encode(c, piece)[4:], 20)...)
		got, err := decodeFrom(c, bytes.NewReader(append(packed, 0, 0, 0, 0)), c.ReadMemory(packed))
		if err != nil || !bytes.Equal(got, bytes.Repeat(piece, 20)) {
			t.Errorf("%s: got %d bytes, %v", c.Name, len(got), err)
		}
	}
}
