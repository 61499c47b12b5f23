package shuffle

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// repeatedLines have keys of every length around a word's and a slot's, and bytes that differ from
// a line's end or the separator in one bit. A key mostly has the same value, so that the order of the others shows.
func repeatedLines(seed uint64, count, keys int, separator string) (lines []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	word := func(length int) string {
		const alphabet = "ab\x00\x01\x08\x0b\x8a\x89\xff"
		b := make([]byte, length)
		for i := range b {
			b[i] = alphabet[random.IntN(len(alphabet))]
		}
		return strings.ReplaceAll(string(b), separator, "c")
	}
	vocabulary := make([]string, keys)
	for i := range vocabulary {
		vocabulary[i] = word(random.IntN(14))
		if i%100 == 99 {
			vocabulary[i] = word(14 + random.IntN(4))
		}
	}
	for range count {
		key, value := vocabulary[random.IntN(1+random.IntN(keys))], separator+"1"
		if random.IntN(100) == 0 {
			value = []string{"", separator, separator + "2", separator + separator, separator + word(20)}[random.IntN(5)]
		}
		lines = append(lines, key+value+"\n")
	}
	return lines
}

func TestCountingRepeatsKeepsAStableOrder(t *testing.T) {
	for _, c := range []struct {
		name, separator string
		keys, arena     int
		combines, stops bool
	}{
		{name: "counts that overflow", separator: "\t", keys: 5, arena: 8 << 20},
		{name: "few keys", separator: "\t", keys: 3000, arena: 8 << 20},
		{name: "many spills", separator: "\x00", keys: 150, arena: 64 << 10},
		{name: "a combiner", separator: "\t", keys: 3000, arena: 256 << 10, combines: true},
		{name: "too many keys", separator: "\t", keys: 100_000, arena: 1 << 20, stops: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec, d := Spec{Partitions: 1, Order: order.Spec{Separator: c.separator}}, &disk{}
			arenas, err := NewArenas(spec, c.arena, 0, c.combines)
			must(t, err)
			defer arenas.Free()
			collector := Collector{Spec: spec, Arenas: arenas, Room: newRoom(), Warnings: &tally.Warnings{}, Create: d.create}
			mapped, combined := collector.Start(spec.Wire, spec.Wire)
			defer collector.Free()
			render := func(each func(sortspill.Visit) error) []byte {
				var out bytes.Buffer
				renderer := NewRenderer(spec, newRoom(), &out, nil)
				must(t, renderer.Finish(each(renderer.Visit)))
				return out.Bytes()
			}
			collector.Combine = func(each func(sortspill.Visit) error) error { return combined(render(each)) }

			lines := repeatedLines(1, 120_000, c.keys, c.separator)
			for block := range slices.Chunk(lines, 1777) {
				must(t, mapped([]byte(strings.Join(block, ""))))
			}
			if counter := collector.counter; counter.failed != c.stops || (counter.slots == nil) != c.stops {
				t.Errorf("counting has stopped: %v, and has a table: %v", counter.failed, counter.slots != nil)
			}
			runs, err := collector.Finish()
			must(t, err)

			key := func(line string) string { return line[:strings.IndexAny(line, c.separator+"\n")] }
			slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(key(a), key(b)) })
			got := render(func(visit sortspill.Visit) error { return d.merger(nil, nil)(runs, 0, visit) })
			if string(got) != strings.Join(lines, "") {
				t.Error("the lines are not those of a stable sort")
			}
		})
	}
}
