package codec

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz/lzma"
)

func TestZeroPadding(t *testing.T) {
	plain := text(1, 300)
	for _, c := range []*Codec{named("gzip"), named("bzip2")} {
		for _, zeros := range []int{1, 3, 4, 13, 512, sourceBuffer + 1} {
			padded := append(encode(c, plain), make([]byte, zeros)...)
			wantPlain(t, c, padded, plain)
			// The tools stop at the zeros, and would lose the rest.
			more := slices.Concat(padded, encode(c, plain))
			_, err := decode(c, more)
			wantFailure(t, c, "a member after zeros", err)
			if c.splittable {
				wantEachByteOnce(t, padded, plain, len(padded)/5)
				_, err = readSplits(more, len(padded)/5)
				wantFailure(t, c, "a stream after zeros", err)
			}
		}
		_, err := decode(c, make([]byte, 100))
		wantFailure(t, c, "nothing but zeros", err)
	}
}

func bgzipBlock(plain string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Extra = []byte("BC\x02\x00??")
	must(w.Write([]byte(plain)))
	must(0, w.Close())
	binary.LittleEndian.PutUint16(out.Bytes()[16:], uint16(out.Len()-1))
	return out.Bytes()
}

func TestBgzipEndMarker(t *testing.T) {
	c := named("gzip")
	data, end := bgzipBlock("a\n"), []byte("\x1f\x8b\x08\x04\x00\x00\x00\x00\x00\xff\x06\x00BC\x02\x00\x1b\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	for i, file := range []struct {
		members [][]byte
		lacks   bool
	}{
		{[][]byte{data}, true}, {[][]byte{data, end, data}, true}, {[][]byte{data, {0, 0}}, true},
		{[][]byte{end}, false}, {[][]byte{data, data, end}, false}, {[][]byte{data, end, encode(c, []byte("b\n"))}, false},
	} {
		z := c.NewReader(bytes.NewReader(slices.Concat(file.members...)), plenty)
		if _, err := io.ReadAll(z); err != nil || z.AwaitsEndMarker() != file.lacks {
			t.Errorf("file %d: got %v, %v", i, z.AwaitsEndMarker(), err)
		}
	}
}

func TestCodecsWithoutSignatures(t *testing.T) {
	for _, size := range []int{0, 2, 300, 100 * kib} {
		plain := text(1, size)
		var zlibbed, marked, sized bytes.Buffer
		for _, w := range []io.WriteCloser{
			zlib.NewWriter(&zlibbed), must(lzma.NewWriter(&marked)), must(lzma.WriterConfig{Size: int64(size)}.NewWriter(&sized)),
		} {
			must(w.Write(plain))
			must(0, w.Close())
		}
		for packed, name := range map[*bytes.Buffer]string{&zlibbed: "deflate", &marked: "lzma", &sized: "lzma"} {
			c := Detect("-", packed.Bytes()[:min(packed.Len(), HeadSize)])
			if nameOf(c) != name {
				t.Fatalf("%s of %d bytes is taken for %s", name, size, nameOf(c))
			}
			if start := packed.Bytes()[:min(packed.Len(), 1000)]; Detect("-", start) != c {
				t.Errorf("%s of %d bytes passes for text once it is cut", name, size)
			}
			wantPlain(t, c, packed.Bytes(), plain)
			for n := range min(packed.Len(), 400) {
				_, err := decode(c, packed.Bytes()[:n])
				wantFailure(t, c, fmt.Sprint("cut at ", n), err)
			}
		}
	}
	for _, c := range []struct{ path, head, want string }{
		{"a.zz", "x^2 + y\n", "none"},
		{"a.lzma", "] caf\xe9\n", "none"},
		{"a", strings.Repeat("x^\x01caf\xe9\n", HeadSize/8), "none"},
		{"a", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00", "none"},
		{"a.ZZ", "\x78\x9c\x01", "deflate"},
		{"a.lzma", "]\x00\x00", "lzma"},
	} {
		if got := nameOf(Detect(c.path, []byte(c.head))); got != c.want {
			t.Errorf("Detect(%q, %.20q) = %s; want %s", c.path, c.head, got, c.want)
		}
	}
}

func TestMissingDictionary(t *testing.T) {
	var zlibbed bytes.Buffer
	must(0, must(zlib.NewWriterLevelDict(&zlibbed, 1, []byte("words"))).Close())
	wantNamed := func(t *testing.T, name string, packed []byte) {
		if _, err := decode(named(name), packed); err == nil || !strings.Contains(err.Error(), "dictionary") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	wantNamed(t, "deflate", zlibbed.Bytes())
	wantNamed(t, "zstd", []byte(zstdMagic+"\x21\x07\x00\x01\x00\x00"))
	// Any file can be a dictionary, and then the header has no number for it.
	for _, name := range []string{"zstd", "lz4"} {
		t.Run(name, func(t *testing.T) {
			wantNamed(t, name, tool(t, name+" -D testdata/blocks.bz2", testdata("blocks.bz2")))
		})
	}
}

type panicking struct{}

func (p panicking) open(*source) (io.Reader, error) { return p, nil }
func (panicking) Read([]byte) (int, error)          { panic("index out of range") }

func TestOnlyADecodersPanicIsDamage(t *testing.T) {
	fragile := &Codec{Name: "fragile", newDecoder: func() decoder { return panicking{} }}
	_, err := decode(fragile, []byte("x"))
	wantFailure(t, fragile, "a panic", err)

	defer func() {
		if recover() == nil {
			t.Error("a panic beneath the decoder was taken for damage")
		}
	}()
	_, _ = decodeFrom(named("gzip"), panicking{}, plenty)
}
