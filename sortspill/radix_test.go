package sortspill_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

// stairs returns keys that leave a common stem one by one, the longest first.
func stairs(count, step int) (records []sortspill.Record) {
	for i := count; i > 0; i-- {
		records = append(records, sortspill.Record{Key: []byte(strings.Repeat("m", i*step) + "az"[i%2:][:1])})
	}
	return records
}

func sortedKeys(tb testing.TB, records []sortspill.Record) (keys [][]byte) {
	tb.Helper()
	buffer, err := sortspill.NewBuffer(32<<20, 1, nil)
	if err != nil {
		tb.Fatal(err)
	}
	defer buffer.Close()
	buffer.Add(records)
	err = buffer.Each(0, func(key, _ []byte, _ int, _ bool) error {
		keys = append(keys, bytes.Clone(key))
		return nil
	})
	if err != nil || len(keys) != len(records) {
		tb.Fatalf("%d keys of %d, error %v", len(keys), len(records), err)
	}
	return keys
}

func TestKeysThatPartOneByOne(t *testing.T) {
	for step := 1; step < 830; step++ {
		if !slices.IsSortedFunc(sortedKeys(t, stairs(6, step)), bytes.Compare) {
			t.Fatalf("wrong order with steps of %d bytes", step)
		}
	}
}

func BenchmarkKeysThatPartOneByOne(b *testing.B) {
	records := stairs(1900, 15)
	for b.Loop() {
		sortedKeys(b, records)
	}
}
