package fold

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/writable"
)

func pairs(key string, values ...string) (records []string) {
	for _, value := range values {
		records = append(records, string(classed.Append(nil, writable.Value{Content: []byte(key)}, writable.Value{Content: []byte(value)})))
	}
	return records
}

func splitPairs(block string) (records []string) {
	for rest := []byte(block); len(rest) > 0; {
		_, _, after := classed.Next(rest)
		records, rest = append(records, string(rest[:len(rest)-len(after)])), after
	}
	return records
}

func comparePairs(a, b string) int {
	keyA, valueA, _ := classed.Next([]byte(a))
	keyB, valueB, _ := classed.Next([]byte(b))
	return cmp.Or(bytes.Compare(keyA.Content, keyB.Content),
		bytes.Compare(SortValue(keyA.Content, valueA.Content), SortValue(keyB.Content, valueB.Content)))
}

func aggregate(maxUnique int, records []string) (string, error) {
	out, err := foldAll(Spec{Op: HadoopAggregate, MaxUnique: maxUnique}, false, slices.SortedStableFunc(slices.Values(records), comparePairs))
	var shown []string
	for _, r := range splitPairs(out) {
		key, value, _ := classed.Next([]byte(r))
		shown = append(shown, fmt.Sprintf("%s=%s", key.Content, value.Content))
	}
	return strings.Join(shown, " "), err
}

func TestAggregate(t *testing.T) {
	for want, records := range map[string][]string{
		"total=9000000007":       pairs("LongValueSum:total", "5", "-2", "+4", "9000000000"),
		"w=-9223372036854775808": pairs("LongValueSum:w", "9223372036854775807", "1"),
		"top=-3":                 pairs("LongValueMax:top", "-7", "-3", "-11"),
		"low=3":                  pairs("LongValueMin:low", "8", "003", "21"),
		"b:c=7 a=10":             slices.Concat(pairs("longvaluesum:a", "10"), pairs("LongValueSum:b:c", "7")),
		"b=0.30000000000000004":  pairs("DoubleValueSum:b", "0.1", "0.2"),
		"c=1.0E7":                pairs("DoubleValueSum:c", "5e6", " 5e6d "),
		"f=0.0":                  pairs("DoubleValueSum:f", "1.5", "-1.5", "-0.0"),
		"exact=1.0":              pairs("DoubleValueSum:exact", "1e308", "1e308", "1", "-1e308", "-1e308"),
		"over=Infinity":          pairs("DoubleValueSum:over", "1e308", "1e308"),
		"nan=NaN":                pairs("DoubleValueSum:nan", "1e999", "-Infinity"),
		"w=pear":                 pairs("StringValueMax:w", "pear", "Zed", "apple pie"),
		"w=Zed":                  pairs("StringValueMin:w", "pear", "Zed", "apple"),
		"utf16=\uff21":           pairs("StringValueMax:utf16", "\U0001f600", "\uff21", "\ud7ff"),
		"users=5":                pairs("UniqValueCount:users", "ann", "bo", "ann", "cy", "", "bo", "Ann"),

		"h=4\t1\t3\t5\t2.75\t1.479019945774904": pairs("ValueHistogram:h", "a", "b", "a", "c\t5", "a", "d\t2"),
		"one=1\t3\t3\t3\t3.0\t0.0":              pairs("ValueHistogram:one", "a\tb\t1", "a\tb\t2"),
	} {
		if got, err := aggregate(0, records); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	if got, _ := aggregate(2, pairs("UniqValueCount:capped", "a", "b", "c", "d", "e")); got != "capped=3" {
		t.Errorf("with a limit of 2: %q", got)
	}
}

func TestAggregateRefuses(t *testing.T) {
	for key, values := range map[string][]string{
		"LongValueSum": {"1"}, "Median:k": {"1"}, ":k": {"1"},
		"LongValueSum:k":   {"2.0", " 1", "", "9223372036854775808"},
		"LongValueMax:k":   {"x"},
		"DoubleValueSum:k": {"", "d", "inf", "nan", "infinity", "0x1_0p0", "1,5"},
		"ValueHistogram:k": {"a\tb", "a\t"},
	} {
		for _, value := range values {
			if got, err := aggregate(0, pairs(key, value)); err == nil || !strings.Contains(err.Error(), `"`+key) {
				t.Errorf("%s of %q: %q, %v", key, value, got, err)
			}
		}
	}
}

func randomDouble(rng *rand.Rand) float64 {
	exponent := []int{0, 54, 1024, -1060, rng.IntN(2000) - 1000}[rng.IntN(5)]
	return math.Ldexp([]float64{0.5, rng.Float64(), -rng.Float64()}[rng.IntN(3)], exponent)
}

func TestDoubleSumIsRoundedOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 5000 {
		exact, values := new(big.Float).SetPrec(2200), []string{}
		for range 1 + rng.IntN(4) {
			f := randomDouble(rng)
			exact.Add(exact, big.NewFloat(f))
			values = append(values, strconv.FormatFloat(f, 'g', -1, 64))
		}
		nearest, _ := exact.Float64()
		if got, err := aggregate(0, pairs("DoubleValueSum:", values...)); got != string(writable.AppendDouble([]byte("="), nearest)) {
			t.Fatalf("the sum of %v is %v, got %s, %v", values, nearest, got, err)
		}
	}
}

func TestHistogramOfManyItems(t *testing.T) {
	var values []string
	for item := range 3000 {
		values = append(values, fmt.Sprintf("%d\t%d", item, 1+item%2*2))
	}
	if got, err := aggregate(0, pairs("ValueHistogram:h", values...)); got != "h=3000\t1\t3\t3\t2.0\t1.0" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestCombiningChangesNoAggregate(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		var records []string
		for range 1 + rng.IntN(100) {
			kind, value := rng.IntN(len(typeNames)), strconv.Itoa(rng.IntN(9)-4)
			switch kind {
			case doubleSumType:
				value = fmt.Sprint(randomDouble(rng))
			case histogramType:
				value += []string{"", "\t2", "\tx\t3"}[rng.IntN(3)]
			}
			records = append(records, pairs(typeNames[kind]+":k", value)...)
		}
		checkCombining(t, rng, Spec{Op: HadoopAggregate, MaxUnique: rng.IntN(4)}, records, splitPairs, comparePairs)
	}
}

func TestAggregateDoesNotAllocate(t *testing.T) {
	for _, name := range typeNames {
		checkNoAllocation(t, Spec{Op: HadoopAggregate}, slices.Concat(pairs(name+":a", "1", "25"), pairs(name+":b", "-3")))
	}
}
