package sortspill_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

func TestRepeatsAreCountedAndNeverCombined(t *testing.T) {
	buffer, err := sortspill.NewBuffer(4<<10, 1, nil)
	check(err)
	defer buffer.Close()
	buffer.Combine = func(kept, added []byte) []byte { return slices.Concat(kept, added) }
	d := &disk{files: map[string]*bytes.Buffer{}}
	spiller := sortspill.Spiller{Buffer: buffer, Create: d.Create}
	add := func(key, value string, repeats int) {
		check(spiller.Add([]sortspill.Record{{Key: []byte(key), Value: []byte(value), Repeats: repeats}}))
	}
	add("a", "x", 2)
	add("a", "x", 0)
	add("a", "y", 0)
	add("a", "z", 0)
	add("a", "w", 1)
	add("b", strings.Repeat("long", 2000), 4)
	add("c", "x", math.MaxInt32-2)
	add("c", "x", math.MaxInt32-2)
	check(spiller.Flush())
	var got []string
	check(sortspill.Merge(spiller.Runs, 0, d.options(1<<20, 10), func(key, value []byte, count int, _ bool) error {
		got = append(got, fmt.Sprintf("%s %.4s %d", key, value, count))
		return nil
	}))
	want := []string{"a x 4", "a yz 1", "a w 2", "b long 5", "c x 2147483646", "c x 2147483646"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
