package sortspill_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

func spillForRanges(t *testing.T, records []record, ranges int) (*disk, []sortspill.Run) {
	t.Helper()
	d := &disk{files: map[string]*bytes.Buffer{}}
	buffer, err := sortspill.NewBuffer(1<<20, 3, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer buffer.Close()
	spiller := sortspill.Spiller{Buffer: buffer, Create: d.Create, Compress: len(records)%2 == 1, Ranges: ranges}
	for _, r := range records {
		err = errors.Join(err, spiller.Add([]sortspill.Record{{Key: []byte(r.key), Value: []byte(r.value), Partition: r.partition}}))
	}
	if err = errors.Join(err, spiller.Flush()); err != nil {
		t.Fatal(err)
	}
	return d, spiller.Runs
}

func TestRangesOfSmallBlocksMakeUpTheWhole(t *testing.T) {
	for seed := range uint64(25) {
		r := rand.New(rand.NewPCG(seed, 3))
		records := randomRecords(r, 1+r.IntN(5000), 3)
		d, runs := spillForRanges(t, records, 2+r.IntN(200))
		bounds := [][]byte{nil}
		for range 12 {
			key := []byte(records[r.IntN(len(records))].key)
			bounds = append(bounds, key[:len(key)-r.IntN(min(len(key), 1)+1)])
		}
		slices.SortStableFunc(bounds, bytes.Compare)
		bounds = append(bounds, nil)
		var got []record
		for partition := range 3 {
			for i := range bounds[1:] {
				options := d.options(1<<24, 100)
				options.From, options.To = bounds[i], bounds[i+1]
				if err := sortspill.Merge(runs, partition, options, collect(t, &got, partition)); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		}
		if !slices.Equal(got, model(records)) {
			t.Fatalf("seed %d: %d records of %d, or in the wrong order", seed, len(got), len(records))
		}
	}
}

// recordsToDamage are few enough for each byte of their run to be changed in turn.
func recordsToDamage() (records []record) {
	for i := range 40 {
		records = append(records, record{0, fmt.Sprint(100 + i), fmt.Sprintf("%030d", i)})
	}
	return records
}

func TestDamageToTheTableIsDetected(t *testing.T) {
	records := recordsToDamage()
	d, runs := spillForRanges(t, records, 10)
	content := d.files[runs[0].Name].Bytes()
	for i := range content {
		content[i] ^= 0x10
		if err := sortspill.Verify(runs[0], d.Open); !errors.Is(err, sortspill.ErrDamaged) {
			t.Errorf("byte %d changed: Verify: %v", i, err)
		}
		var got []record
		options := d.options(1<<20, 2)
		options.From, options.To = []byte("115"), []byte("130")
		if err := sortspill.Merge(runs, 0, options, collect(t, &got, 0)); !errors.Is(err, sortspill.ErrDamaged) && !slices.Equal(got, records[15:30]) {
			t.Errorf("byte %d changed: Merge gave %d records; %v", i, len(got), err)
		}
		content[i] ^= 0x10
	}
}
