package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadsToolsOutput(t *testing.T) {
	plain := slices.Concat(text(1, 150*kib), noise(70*kib), make([]byte, 300*kib))
	for _, command := range []string{
		"gzip", "bzip2 -1", "zstd", "zstd --no-check", "zstd --long=24", "pzstd -c",
		"xz -1", "xz -0 -C none", "xz -0 -C crc32", "xz -0 -C sha256", "xz -0 -T2 --block-size=100000",
		"xz -0 -F lzma", "pigz -z", "pigz -z -0", "pigz -z -9", "bgzip",
		"lz4", "lz4 -B4 -BD -BX", "lz4 --no-frame-crc", "lz4 -l",
	} {
		t.Run(command, func(t *testing.T) {
			packed := tool(t, command, plain)
			head := packed[:min(len(packed), HeadSize)]
			c := Detect("-", head)
			got, err := decodeFrom(c, bytes.NewReader(packed), c.ReadMemory(head))
			if err != nil || !bytes.Equal(got, plain) {
				t.Fatalf("got %d bytes, %v", len(got), err)
			}
			wantPlain(t, c, slices.Concat(packed, tool(t, command, nil), packed), slices.Concat(plain, plain))
		})
	}
}

func TestReadsHadoopsFiles(t *testing.T) {
	wantPlain(t, named("deflate"), testdata("line.deflate"), []byte("from deflate\n"))
	for _, file := range []string{"blocks.snappy", "chunks.lz4"} {
		plain, err := decode(Detect(file, testdata(file)), testdata(file))
		sums := map[string]int{}
		for line := range strings.Lines(string(plain)) {
			var key string
			var n int
			must(fmt.Sscan(line, &key, &n))
			sums[key] += n
		}
		if err != nil || len(sums) != 28 || sums["crane0"] != 19 || sums["egret3"] != 53 || sums["tern3"] != 12 {
			t.Errorf("%s: got %v, %v", file, sums, err)
		}
	}
}

// Only a cut exactly between members may pass.
func TestEveryCutFails(t *testing.T) {
	check := func(t *testing.T, c *Codec, first, second []byte, alsoWhole ...int) {
		packed := slices.Concat(first, second)
		for n := range len(packed) + 1 {
			_, err := decode(c, packed[:n])
			if n != len(first) && n != len(packed) && !slices.Contains(alsoWhole, n) {
				wantFailure(t, c, fmt.Sprint("cut at ", n), err)
				if want := fmt.Sprint("cut short at byte ", n); !strings.HasSuffix(err.Error(), want) && alsoWhole == nil {
					t.Fatalf("got %q; want %q", err, want)
				}
			} else if err != nil {
				t.Fatalf("%d bytes: %v", n, err)
			}
		}
	}
	eachWritable(t, func(t *testing.T, c *Codec) { check(t, c, encode(c, text(1, 200)), encode(c, noise(60))) })
	for _, command := range []string{"gzip", "zstd --no-check", "xz -0 -C none --block-size=70", "lz4 -B4 --no-frame-crc"} {
		t.Run(command, func(t *testing.T) {
			packed := tool(t, command, text(2, 200))
			check(t, Detect("-", packed), packed, packed)
		})
	}
	for _, c := range []*Codec{named("zstd"), named("lz4")} {
		packed := encode(c, text(3, 50))
		check(t, c, slices.Concat([]byte("\x50\x2a\x4d\x18\x02\x00\x00\x00ab"), packed), packed, 10)
	}
}

func TestFlippedBitFailsOrIsHarmless(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		plain := text(1, 120)
		packed := encode(c, plain)
		unchecked := c.Name == "snappy" || c.Name == "hadoop-lz4"
		for bit := range 8 * len(packed) {
			got, err := decode(c, flipped(packed, bit))
			if err != nil {
				wantFailure(t, c, fmt.Sprint("bit ", bit), err)
			} else if len(got) != len(plain) || !unchecked && !bytes.Equal(got, plain) {
				t.Fatalf("bit %d: got %q", bit, got)
			}
		}
	})
}

func TestTrailingGarbageFails(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		for _, garbage := range []string{"\n", "\x00", "\x00\x00\x00\x00\x00", "junk", "a longer line of junk\n"} {
			if c.zeroPadded && garbage[0] == 0 {
				garbage += "x"
			}
			_, err := decode(c, append(encode(c, text(1, 100)), garbage...))
			wantFailure(t, c, fmt.Sprintf("%q", garbage), err)
		}
	})
}

func TestXZStreamPadding(t *testing.T) {
	packed := append(encode(named("xz"), []byte("a")), 0, 0, 0, 0)
	wantPlain(t, named("xz"), slices.Concat(packed, packed), []byte("aa"))
}

func TestRefusesByName(t *testing.T) {
	for _, c := range []struct{ codec, packed, want string }{
		{"snappy", snappyStreamMagic, "Snappy's stream format"},
		{"hadoop-lz4", lz4Magic + "abc", "lz4 tool's format"},
		{"snappy", "some plain text\n", "chunk's length"},
		{"gzip", "some plain text\n", "does not start as gzip"},
		{"utf-16", "some plain text\n", "does not start as utf-16"},
	} {
		if _, err := decode(named(c.codec), []byte(c.packed)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v; want %q", c.codec, err, c.want)
		}
	}
	if _, err := decode(named("xz"), tool(t, "xz --x86 --lzma2=preset=0", []byte("a"))); err == nil || !strings.Contains(err.Error(), "--x86") {
		t.Errorf("got %v; want the filter named", err)
	}
}

func TestIOErrorsStayReachable(t *testing.T) {
	broken := errors.New("broken disk")
	eachWritable(t, func(t *testing.T, c *Codec) {
		packed := encode(c, text(1, 100))
		for n := range len(packed) + 1 {
			for _, cause := range []error{broken, fmt.Errorf("%w: %w", broken, io.EOF)} {
				_, err := decodeFrom(c, io.MultiReader(bytes.NewReader(packed[:n]), iotest.ErrReader(cause)), plenty)
				if wantFailure(t, c, fmt.Sprint("after ", n), err); !errors.Is(err, broken) {
					t.Fatalf("after %d bytes: got %v", n, err)
				}
			}
		}
	})
}

func TestReaderContract(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		plain := text(1, 5000)
		z := c.NewReader(iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(encode(c, plain)))), plenty)
		if err := iotest.TestReader(z, plain); err != nil {
			t.Fatal(err)
		}
	})
}

func TestUTF16(t *testing.T) {
	c := named("utf-16")
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		var packed []byte
		for _, unit := range []uint16{0xfeff, 'é', 0xd83d, 0xde00, '\n'} {
			packed = order.AppendUint16(packed, unit)
		}
		for n := range len(packed) + 1 {
			if want, whole := map[int]string{2: "", 4: "é", 8: "é😀", 10: "é😀\n"}[n]; whole {
				wantPlain(t, c, packed[:n], []byte(want))
			} else {
				_, err := decode(c, packed[:n])
				wantFailure(t, c, fmt.Sprint("cut at ", n), err)
			}
		}
		long := append(packed, bytes.Repeat(packed[2:], 5000)...)
		wantPlain(t, c, long, bytes.Repeat([]byte("é😀\n"), 5001))
	}
}
