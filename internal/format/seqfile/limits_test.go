package seqfile

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/writable"
)

func allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// count reads all records without keeping any.
func count(t testing.TB, r *Reader) (n int) {
	t.Helper()
	for ; ; n++ {
		if _, _, err := r.Next(); isEnd(err) {
			return n
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestMaxRecord(t *testing.T) {
	for _, l := range basicLayouts {
		for class, prefixes := range map[string]int{writable.Text.JavaName(): 2, ownClass: 0} {
			fill := func(n int) string { return strings.Repeat("x", n) }
			limits := Limits{MaxRecord: 100 + prefixes, Memory: roomy.Memory}
			fits := pair{fill(40), fill(60)}
			for _, long := range []pair{{fill(40), fill(61)}, {fill(500), ""}, {"", fill(500)}} {
				file := write(t, l.options(class, 0), []pair{fits, long, fits}, 0)
				limits.SkipLong = false
				r := mustOpen(t, file, limits)
				_, err := drain(t, r)
				var tooLong *TooLongError
				if !errors.As(err, &tooLong) || tooLong.Offset != r.Offset() ||
					tooLong.Length <= int64(limits.MaxRecord) || tooLong.Length > 504 {
					t.Errorf("%s, %s: %v", l, class, err)
				}
				limits.SkipLong = true
				r = mustOpen(t, file, limits)
				if got, err := drain(t, r); err != nil || r.Skipped() != 1 || !slices.Equal(got, []pair{fits, fits}) {
					t.Errorf("%s, %s: %d records and %d skipped, %v", l, class, len(got), r.Skipped(), err)
				}
			}
		}
	}
}

func TestALongRecordIsHeldOnceOrNotAtAll(t *testing.T) {
	const size, buffers = 16 << 20, 4 << 20
	for _, long := range []string{randomText(seeded(), size), strings.Repeat("x", size)} {
		for _, l := range []layout{plain, {"snappy", false}, {"snappy", true}} {
			for _, p := range []pair{{"k", long}, {long, "v"}} {
				file := write(t, l.text(0), []pair{{"a", "1"}, p, {"z", "2"}}, 0)
				var n int
				if got := allocated(func() { n = count(t, mustOpen(t, file, roomy)) }); n != 3 || got > size+size/8+buffers {
					t.Errorf("%s: %d records in %d bytes", l, n, got)
				}
				skipping := Limits{MaxRecord: 100, SkipLong: true, Memory: roomy.Memory}
				if got := allocated(func() { n = count(t, mustOpen(t, file, skipping)) }); n != 2 || got > buffers {
					t.Errorf("%s, skipping: %d records in %d bytes", l, n, got)
				}
			}
		}
	}
}

func TestABlockIsBoundedByMemory(t *testing.T) {
	text := strings.Repeat("x", 80)
	options := layout{"deflate", true}.text(1 << 30)
	limits := Limits{MaxRecord: 100, Memory: 1 << 20}
	const records = 50000

	manyValues := write(t, options, slices.Repeat([]pair{{"k", text}}, records), 0)
	if n := count(t, mustOpen(t, manyValues, limits)); n != records {
		t.Errorf("%d records", n)
	}

	manyKeys := write(t, options, slices.Repeat([]pair{{text, "v"}}, records), 0)
	for range 2 { // once for the keys, and once for the values' lengths
		var memory *codec.MemoryError
		if _, err := readWhole(t, manyKeys, limits); !errors.As(err, &memory) || memory.Need > 5<<20 {
			t.Fatalf("with %d bytes: %v", limits.Memory, err)
		}
		limits.Memory = memory.Need
	}
	if n := count(t, mustOpen(t, manyKeys, limits)); n != records {
		t.Errorf("%d records", n)
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	const records = 2000
	key, value := writable.Value{Content: []byte("key")}, writable.Value{Content: []byte("a value")}
	for _, l := range []layout{plain, {"snappy", false}, {"gzip", false}, {"deflate", true}} {
		w, err := NewWriter(io.Discard, l.text(0))
		if err != nil {
			t.Fatal(err)
		}
		writing := testing.AllocsPerRun(records, func() { err = w.Append(key, value) })
		if err != nil {
			t.Fatal(err)
		}
		r := mustOpen(t, write(t, l.text(0), slices.Repeat([]pair{{"key", "a value"}}, records+1), 0), roomy)
		reading := testing.AllocsPerRun(records, func() { _, _, err = r.Next() })
		if writing > 0 || reading > 0 || err != nil {
			t.Errorf("%s: %v allocations to write and %v to read, %v", l, writing, reading, err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	var pairs []pair
	size := 0
	for i := range 50000 {
		p := pair{fmt.Sprint("user", i*7919%10007), fmt.Sprintf("GET /catalogue/item/%d?page=%d HTTP/1.1 200 %d", i*31, i%17, i*i%9973)}
		pairs, size = append(pairs, p), size+len(p[0])+len(p[1])
	}
	for _, l := range allLayouts() {
		b.Run(l.String(), func(b *testing.B) {
			if l == (layout{"bzip2", false}) {
				b.Skip("a bzip2 stream for each short record takes too long to write")
			}
			file := write(b, l.text(0), pairs, 0)
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				count(b, mustOpen(b, file, roomy))
			}
		})
	}
}
