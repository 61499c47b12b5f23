package fold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/order"
)

func ample() *memory.Allowance {
	return memory.NewRoom(context.Background(), memory.NewGate(), 0).NewAllowance(1 << 30)
}

// foldAll gives each run of equal records to a folder at once.
func foldAll(spec Spec, partial bool, records []string) (string, error) {
	var out bytes.Buffer
	f := spec.New(&out, partial, ample())
	for len(records) > 0 {
		n := 1
		for n < len(records) && records[n] == records[0] {
			n++
		}
		if err := f.Add([]byte(records[0]), n); err != nil {
			return "", err
		}
		records = records[n:]
	}
	err := f.Finish()
	return out.String(), err
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

func lineSpec(op string, key ...int) Spec {
	return Spec{Op: op, Order: order.Spec{Separator: ",", Key: key}}
}

func TestBuiltins(t *testing.T) {
	for _, c := range []struct {
		spec     Spec
		in, want string
	}{
		{lineSpec(Count), "", ""},
		{lineSpec(Count), "\n\na\na,1\na,1\nb\n", ",2\na,3\nb,1\n"},
		{lineSpec(Count, 3, 1), "a\na,x,\na,x,k\n", ",a,2\nk,a,1\n"},
		{lineSpec(Sum), "a,9223372036854775807\na,9223372036854775807\nb,-5\nb,+2,x\n", "a,18446744073709551614\nb,-3\n"},
		{lineSpec(Sum), "a,0.1\na,0.2\nb,1.50\nb, 2.5\r\nc,-0.5\nc,.50\nd,4e+09\nd,5.\ne,-1e-3\n", "a,0.3\nb,4.00\nc,0.00\nd,4000000005\ne,-0.001\n"},
		{lineSpec(Sum), "a,1e18\na,-0.000000000001\nb,1.25e1\nc,-0\nd,0e5\n", "a,999999999999999999.999999999999\nb,12.5\nc,0\nd,0\n"},
		{lineSpec(Sum, 2), "p,k,1\nq,k,2\n", "k,3\n"},
		{lineSpec(Min), "a,10\na,9.0\na,9\nb,-1e3 \r\nb,-999\n", "a,9.0\nb,-1e3\n"},
		{lineSpec(Max), "a,9\na,010\na,1e1\nb,100000000000000000000\nb,100000000000000000001\n", "a,010\nb,100000000000000000001\n"},
		{lineSpec(First), "a,1,2\na,3\nb\n", "a,1,2\nb\n"},
		{lineSpec(First, 3, 1), "a,b\na,b,c,d,e\na,x,c\nb,,c\n", ",a,b\nc,a,b,d,e\nc,b,\n"},
	} {
		if got, err := foldAll(c.spec, false, lines(c.in)); got != c.want || err != nil {
			t.Errorf("@%s by %v of %q = %q, %v; want %q", c.spec.Op, c.spec.Order.Key, c.in, got, err, c.want)
		}
	}
}

func TestBadNumbersNameTheirRecord(t *testing.T) {
	for _, op := range []string{Sum, Min, Max} {
		for _, line := range []string{"k", "k,", "k,-", "k,.", "k,n/a", "k,12kg", "k,1 2", "k,1e", "k,NaN", "k,0x10"} {
			_, err := foldAll(lineSpec(op), false, []string{"k,1\n", line + "\n"})
			if _, fault := errors.AsType[record.Fault](err); !fault || !strings.HasSuffix(err.Error(), fmt.Sprintf("%q", line)) {
				t.Errorf("@%s of %q: %v", op, line, err)
			}
		}
	}
	for _, value := range []string{"1e1001", "1e-1001", "0e99999999999999999999"} {
		if _, err := foldAll(lineSpec(Sum), false, []string{"k," + value + "\n"}); err == nil || !strings.Contains(err.Error(), "exponent") {
			t.Errorf("@sum of %s: %v", value, err)
		}
	}
}

func randomNumber(rng *rand.Rand) string {
	digits := func(most int) (s string) {
		for range 1 + rng.IntN(most) {
			s += string("0099912345678"[rng.IntN(13)])
		}
		return s
	}
	number := []string{"", "-"}[rng.IntN(2)] + digits([]int{1, 16, 40}[rng.IntN(3)])
	if rng.IntN(3) == 0 {
		number += "." + digits(20)
	}
	if rng.IntN(6) == 0 {
		number += fmt.Sprint("e", rng.IntN(60)-30)
	}
	return number
}

func TestSumIsExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var out bytes.Buffer
	f, wants := lineSpec(Sum).New(&out, false, ample()), make([]big.Rat, 3000)
	for group := range wants {
		for range 1 + rng.IntN(8) {
			number, count := randomNumber(rng), []int{1, 1, 3, 2048, 5_000_000_001}[rng.IntN(5)]
			term, _ := new(big.Rat).SetString(number)
			wants[group].Add(&wants[group], term.Mul(term, big.NewRat(int64(count), 1)))
			if err := f.Add(fmt.Appendf(nil, "%d,%s\n", group, number), count); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := f.Finish(); err != nil || len(lines(out.String())) != len(wants) {
		t.Fatal("groups are missing:", err)
	}
	for group, line := range lines(out.String()) {
		_, sum, _ := strings.Cut(strings.TrimSpace(line), ",")
		_, fraction, _ := strings.Cut(sum, ".")
		got, ok := new(big.Rat).SetString(sum)
		if want := wants[group].FloatString(len(fraction)); !ok || got.Cmp(&wants[group]) != 0 || sum != want {
			t.Fatalf("group %d: %s, want %s", group, sum, want)
		}
	}
}

func TestSumOutgrowsTheFastPath(t *testing.T) {
	var out bytes.Buffer
	f := lineSpec(Sum).New(&out, false, ample())
	for range 100 {
		if err := f.Add([]byte("k,-999999999999999\n"), 2000); err != nil {
			t.Fatal(err)
		}
	}
	if err := f.Finish(); err != nil || out.String() != "k,-199999999999999800000\n" {
		t.Errorf("%q, %v", &out, err)
	}
}

// checkCombining requires the same result however stretches of the input are combined first.
func checkCombining(t *testing.T, rng *rand.Rand, spec Spec, records []string, split func(string) []string, compare func(a, b string) int) {
	t.Helper()
	run := func(partial bool, records []string) string {
		out, err := foldAll(spec, partial, slices.SortedStableFunc(slices.Values(records), compare))
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	want := run(false, records)
	for range 6 {
		from := rng.IntN(len(records))
		to := from + rng.IntN(len(records)-from+1)
		records = slices.Concat(records[:from], split(run(true, records[from:to])), records[to:])
	}
	if got := run(false, records); got != want {
		t.Fatalf("%s after combining gives %q, want %q", spec.Op, got, want)
	}
}

func TestCombiningChangesNoBuiltin(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	key := func(line string) string { return line[:1] + strings.Split(line, ",")[2] }
	for range 300 {
		var records []string
		for i := range 1 + rng.IntN(30) {
			value := []string{randomNumber(rng), "1", "1.0", "01"}[rng.IntN(4)]
			records = append(records, fmt.Sprintf("%d,note %d,%d,%s,more\n", rng.IntN(2), i, rng.IntN(2), value))
		}
		for _, op := range []string{Sum, Min, Max, First} {
			checkCombining(t, rng, lineSpec(op, 1, 3), records, lines, func(a, b string) int { return strings.Compare(key(a), key(b)) })
		}
	}
}

func checkNoAllocation(t *testing.T, spec Spec, records []string) {
	t.Helper()
	var raw [][]byte
	for _, r := range records {
		raw = append(raw, []byte(r))
	}
	for _, partial := range []bool{false, true} {
		f := spec.New(io.Discard, partial, ample())
		if n := testing.AllocsPerRun(2000, func() {
			for _, r := range raw {
				if err := f.Add(r, 2); err != nil {
					t.Fatal(err)
				}
			}
		}); n > 0 {
			t.Errorf("%s of %q allocates %v times", spec.Op, records[0], n)
		}
	}
}

func TestBuiltinsDoNotAllocate(t *testing.T) {
	for _, op := range []string{Count, Sum, Min, Max, First} {
		checkNoAllocation(t, lineSpec(op, 1, 2), lines("a,a,1\na,a,2.5e3\nb,b,-123456789012345678901234567890.25\n"))
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	f := lineSpec(Count).New(record.WriterFunc(func([]byte) error { return io.ErrShortWrite }), false, ample())
	if err := errors.Join(f.Add([]byte("a\n"), 1), f.Finish()); !errors.Is(err, io.ErrShortWrite) {
		t.Error(err)
	}
}

func FuzzSum(f *testing.F) {
	f.Add("1.50", "-2e-3")
	f.Add("999999999999999999", "+.1E2 ")
	f.Fuzz(func(t *testing.T, a, b string) {
		out, err := foldAll(lineSpec(Sum), false, []string{"k," + a + "\n", "k," + b + "\n"})
		if err != nil || strings.Contains(a+b, ",") {
			return
		}
		x, okX := new(big.Rat).SetString(strings.TrimSpace(a))
		y, okY := new(big.Rat).SetString(strings.TrimSpace(b))
		got, ok := new(big.Rat).SetString(strings.TrimSpace(out[2:]))
		if !okX || !okY || !ok || got.Cmp(x.Add(x, y)) != 0 {
			t.Fatalf("%q + %q = %q", a, b, out)
		}
	})
}

func TestLongKeysAreToldApartAndNeverCopied(t *testing.T) {
	const size = 1 << 20
	long := strings.NewReplacer("K", strings.Repeat("k", size)).Replace
	const in = "a,Kx,1\na,Kx,2,K\na,Ky,3\nb,k,4\nb,k,5,K\n"
	for _, c := range []struct {
		spec    Spec
		partial bool
		want    string
	}{
		{lineSpec(Count, 2), false, "Kx,2\nKy,1\nk,2\n"},
		{lineSpec(Sum, 2, 1), false, "Kx,a,3\nKy,a,3\nk,b,9\n"},
		{lineSpec(Sum, 2, 1), true, "a,Kx,3\na,Ky,3\nb,k,9\n"},
		{lineSpec(Max, 1, 2), false, "a,Kx,2\na,Ky,3\nb,k,5\n"},
		{lineSpec(First, 2), false, "Kx,a,1\nKy,a,3\nk,b,4\n"},
	} {
		records, out := []byte(long(in)), bytes.NewBuffer(make([]byte, 0, 3*size))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f := c.spec.New(out, c.partial, ample())
		var err error
		for line := range bytes.Lines(records) {
			err = errors.Join(err, f.Add(line, 1))
		}
		err = errors.Join(err, f.Finish())
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || out.String() != long(c.want) || allocated > size/2 {
			t.Errorf("@%s by %v: %d bytes of %d, with %d allocated: %v", c.spec.Op, c.spec.Order.Key, out.Len(), len(long(c.want)), allocated, err)
		}
	}
}

func BenchmarkCount(b *testing.B) {
	var records [][]byte
	for i := range 1000 {
		records = append(records, fmt.Appendf(nil, "word%04d,field\n", i))
	}
	for _, key := range [][]int{{1}, {1, 2}} {
		b.Run(fmt.Sprint(len(key), " fields"), func(b *testing.B) {
			f := lineSpec(Count, key...).New(io.Discard, false, ample())
			for i := 0; b.Loop(); i++ {
				_ = f.Add(records[i%len(records)], 3)
			}
		})
	}
}
