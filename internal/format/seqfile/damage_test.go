package seqfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// wholeLengths returns the lengths at which a file could have ended.
func wholeLengths(t *testing.T, file []byte) map[int]bool {
	t.Helper()
	r := mustOpen(t, file, roomy)
	lengths := map[int]bool{int(r.header.Size): true}
	for _, _, err := r.Next(); err == nil; _, _, err = r.Next() {
		at := int(r.Offset())
		lengths[at] = true
		if bytes.HasSuffix(file[:at], r.header.sync[:]) {
			lengths[at-syncSize] = true
		}
	}
	return lengths
}

func TestEveryTruncation(t *testing.T) {
	pairs := randomPairs(seeded(), 5, 20)
	for _, l := range allLayouts() {
		file := write(t, l.text(50), pairs, 2)
		whole := wholeLengths(t, file)
		for n := len(signature); n < len(file); n++ {
			for _, size := range []int{len(file), 150} {
				got, err := readSplits(t, file[:n], size, roomy)
				switch {
				case !slices.Equal(got, pairs[:len(got)]):
					t.Fatalf("%s cut at %d: invented records", l, n)
				case whole[n] && err != nil:
					t.Fatalf("%s ending at %d: %v", l, n, err)
				case !whole[n] && !strings.Contains(fmt.Sprint(err), fmt.Sprintf("cut short at byte %d,", n)):
					t.Fatalf("%s cut at %d, in splits of %d: %v", l, n, size, err)
				}
			}
		}
	}
}

func TestTruncationInALongRecord(t *testing.T) {
	pairs := []pair{{"k", randomText(seeded(), 2*wholeLimit)}}
	for _, l := range basicLayouts {
		file := write(t, l.text(0), pairs, 0)
		for _, n := range []int{len(file) / 2, len(file) - 1} {
			for _, limits := range []Limits{roomy, {MaxRecord: 10, SkipLong: true, Memory: roomy.Memory}} {
				if _, err := readWhole(t, file[:n], limits); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("cut short at byte %d,", n)) {
					t.Errorf("%s cut at %d, %+v: %v", l, n, limits, err)
				}
			}
		}
	}
}

// Bytes that no checksum covers may change a record, but never the number of records.
func TestNoDamagedByteLosesARecord(t *testing.T) {
	pairs := randomPairs(seeded(), 5, 20)
	skipping := Limits{MaxRecord: 40, SkipLong: true, Memory: roomy.Memory}
	for _, l := range basicLayouts {
		file := write(t, l.text(50), pairs, 2)
		for at := mustOpen(t, file, roomy).header.Size; at < int64(len(file)); at++ {
			for _, flip := range []byte{0x01, 0x20, 0x80} {
				file[at] ^= flip
				got, err := readSplits(t, file, 150, skipping)
				file[at] ^= flip
				if err == nil && (len(got) != len(pairs) || l.block && !slices.Equal(got, pairs)) {
					t.Fatalf("%s with byte %d ^ %#x reads as %q", l, at, flip, got)
				}
				if err != nil && !strings.Contains(err.Error(), "at byte ") {
					t.Fatalf("%s with byte %d ^ %#x: no offset in %q", l, at, flip, err)
				}
			}
		}
	}
}

func TestADamagedLengthIsNotSkippedAsALongRecord(t *testing.T) {
	file := write(t, plain.text(0), []pair{{"a", "1"}, {"b", "2"}, {"c", "3"}}, 0)
	const firstLength, recordSize = 78 + 3, 12
	file[firstLength] += recordSize
	if got, err := readWhole(t, file, Limits{MaxRecord: 10, SkipLong: true}); !strings.Contains(fmt.Sprint(err), "damaged in the record at byte 78") {
		t.Errorf("%q, %v", got, err)
	}
}

func TestADamagedSyncPointFailsASplit(t *testing.T) {
	for _, l := range basicLayouts {
		file := write(t, l.options(ownClass, 50), randomPairs(seeded(), 6, 20), 2)
		sync := mustOpen(t, file, roomy).header.sync
		for _, at := range []int{bytes.Index(file, sync[:]), bytes.LastIndex(file, sync[:])} {
			for i := at; i < at+syncSize; i++ {
				file[i] ^= 0x80
				for _, size := range []int{len(file), at, at + 1, 30} {
					if _, err := readSplits(t, file, size, roomy); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("at byte %d: its sync marker", at)) {
						t.Fatalf("%s, byte %d, splits of %d: %v", l, i, size, err)
					}
				}
				file[i] ^= 0x80
			}
		}
	}
}

func TestJoinedFiles(t *testing.T) {
	for _, l := range basicLayouts {
		file := write(t, l.text(0), []pair{{"a", "1"}}, 0)
		if _, err := readWhole(t, slices.Concat(file, file), roomy); !strings.Contains(fmt.Sprint(err), "another SequenceFile starts") {
			t.Errorf("%s: %v", l, err)
		}
	}
}

func TestAFailedReadIsNeverTheEnd(t *testing.T) {
	for _, cause := range []error{errors.New("disk on fire"), fmt.Errorf("connection lost: %w", io.EOF)} {
		for _, l := range basicLayouts {
			file := write(t, l.text(50), randomPairs(seeded(), 4, 20), 2)
			for n := range len(file) + 1 {
				in := io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(cause))
				h, err := ReadHeader(in)
				if err == nil {
					_, err = drain(t, NewReader(in, h, 0, math.MaxInt64, roomy))
				}
				if fmt.Sprint(err) != fmt.Sprintf("reading byte %d: %v", n, cause) || errors.Is(err, cause) == errors.Is(cause, io.EOF) {
					t.Fatalf("%s failing at %d: %v", l, n, err)
				}
			}
		}
	}
}

func FuzzReadHeader(f *testing.F) {
	for _, name := range hadoopFiles {
		f.Add(testdata(f, name+".seq")[:150])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		in := bytes.NewReader(file)
		h, err := ReadHeader(in)
		if errors.Is(err, io.EOF) || err == nil && (!Recognize(file) || h.Size != int64(len(file)-in.Len())) {
			t.Fatalf("%+v with %d bytes left: %v", h, in.Len(), err)
		}
	})
}

func FuzzReader(f *testing.F) {
	for _, name := range hadoopFiles {
		f.Add(testdata(f, name+".seq"), uint8(100), true)
	}
	for _, l := range basicLayouts {
		f.Add(write(f, l.options(ownClass, 50), randomPairs(seeded(), 5, 200), 2), uint8(0), true)
	}
	f.Fuzz(func(t *testing.T, file []byte, splitSize uint8, skipLong bool) {
		limits := Limits{MaxRecord: 100, SkipLong: skipLong, Memory: 16 << 20}
		whole, wholeErr := readWhole(t, file, limits)
		split, err := readSplits(t, file, 1+len(file)/8+int(splitSize), limits)
		if err == nil && (wholeErr != nil || !slices.Equal(whole, split)) {
			t.Fatalf("%d records in splits; whole, %d and %v", len(split), len(whole), wholeErr)
		}
	})
}
