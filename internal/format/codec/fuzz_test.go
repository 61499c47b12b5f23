package codec

import (
	"errors"
	"slices"
	"testing"
)

func FuzzDecode(f *testing.F) {
	samples := map[*Codec][]byte{}
	for i, c := range codecs {
		if c.newEncoder != nil {
			samples[c] = slices.Concat(encode(c, text(1, 100)), encode(c, nil))
			f.Add(uint8(i), samples[c])
		} else {
			f.Add(uint8(i), []byte("\xff\xfea\x00"))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, packed []byte) {
		c := codecs[int(which)%len(codecs)]
		if Unreadable(packed) != "" && Detect("a"+c.Suffix, packed) != nil || c.ReadMemory(packed) <= 0 {
			t.Fatal("an unreadable file has a codec, or a reader needs no memory")
		}
		coder := c.NewBlockCoder(16 * mib)
		plain, err := coder.Decode(nil, packed, mib)
		if err != nil && !errors.Is(err, ErrTooLarge) {
			wantFailure(t, c, "decoding", err)
		} else if err == nil {
			wantPlain(t, c, packed, plain)
		}
		if c.newEncoder != nil {
			if got, err := coder.Decode(nil, samples[c], mib); err != nil || !slices.Equal(got, text(1, 100)) {
				t.Fatalf("the next block gives %q, %v", got, err)
			}
		}
	})
}

// Splits must agree with a reader of the whole file.
func FuzzBzip2Splits(f *testing.F) {
	f.Add(slices.Concat(splice([][]byte{text(1, 20), spelling(blockMarker)}, -1), splice(nil, -1)), uint8(20))
	f.Fuzz(func(t *testing.T, packed []byte, size uint8) {
		want, wholeErr := decode(named("bzip2"), packed)
		if wholeErr == nil {
			wantEachByteOnce(t, packed, want, 1+int(size))
		} else {
			_, err := readSplits(packed, 1+int(size))
			wantFailure(t, named("bzip2"), wholeErr.Error(), err)
		}
	})
}
