package codec

import (
	"bytes"
	"compress/bzip2"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBzip2RandomisedBlocks(t *testing.T) {
	c := named("bzip2")
	for name, plain := range map[string][]byte{
		"hadoop-randomised.bz2": bytes.Repeat([]byte("hello\t1\n"), 2000),
		// Its blocks have runs, and are long enough to use the table of flips more than once.
		"hadoop-randomised-long.bz2": bytes.Repeat([]byte("aaaaaaab\t1000\n"), 80_000),
	} {
		packed := testdata(name)
		if _, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(packed))); err == nil {
			t.Errorf("Go's library reads %s, so it is not randomised", name)
		}
		wantPlain(t, c, packed, plain)
		mixed := slices.Concat(packed, encode(c, []byte("usual\n")), packed)
		wantEachByteOnce(t, mixed, slices.Concat(plain, []byte("usual\n"), plain), len(packed)/2)
		if got, err := c.NewBlockCoder(plenty).Decode(nil, packed, len(plain)); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s as a section: got %d bytes, %v", name, len(got), err)
		}
	}
}

func TestBzip2RunsAndAlphabets(t *testing.T) {
	c, random := named("bzip2"), rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var plain []byte
		alphabet := 1 + random.IntN(256)
		for range random.IntN(40) {
			length := []int{1, 2, 3, 4, 5, 8, 255, 256, 259, 260}[random.IntN(10)]
			plain = append(plain, bytes.Repeat([]byte{byte(random.IntN(alphabet))}, length)...)
		}
		wantPlain(t, c, encode(c, plain), plain)
	}
}

func TestBzip2FullBlocks(t *testing.T) {
	plain := slices.Concat(text(1, maxBzip2Block), noise(100*kib))
	wantPlain(t, named("bzip2"), tool(t, "bzip2 -9", plain), plain)
}

// Go's library is the second opinion. It is stricter about code tables that are not used.
func FuzzBzip2AgainstGo(f *testing.F) {
	f.Add(encode(named("bzip2"), slices.Concat(text(1, 300), make([]byte, 300))))
	f.Fuzz(func(t *testing.T, packed []byte) {
		got, err := named("bzip2").NewBlockCoder(plenty).Decode(nil, packed, mib)
		want, theirs := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(packed)), mib))
		if theirs == nil && len(want) < mib && (err != nil || !bytes.Equal(got, want)) {
			t.Fatalf("got %d bytes, %v; want %d", len(got), err, len(want))
		}
	})
}
