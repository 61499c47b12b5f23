package shuffle

import (
	"fmt"
	"math"
	"strconv"
	"testing"
)

// requireEven fails counts whose chi-squared is over five standard deviations from its mean, either way.
func requireEven[K comparable](t *testing.T, what string, counts map[K]int, cells, freedom int) {
	t.Helper()
	total := 0
	for _, count := range counts {
		total += count
	}
	expected := float64(total) / float64(cells)
	chiSquared := float64(cells-len(counts)) * expected
	for _, count := range counts {
		chiSquared += (float64(count) - expected) * (float64(count) - expected) / expected
	}
	if math.Abs(chiSquared-float64(freedom)) > 5*math.Sqrt(2*float64(freedom)) {
		t.Errorf("%s: chi-squared is %.0f, with %d degrees of freedom", what, chiSquared, freedom)
	}
}

func TestEveryOrderIsAsLikely(t *testing.T) {
	counts := map[string]int{}
	for seed := range 12_000 {
		counts[fmt.Sprint(Spec{Seed: strconv.Itoa(seed)}.RandomOrder(5))]++
	}
	requireEven(t, "the orders of five records", counts, 120, 119)
}

func TestOneOrderKeepsNothingOfTheInput(t *testing.T) {
	const records, bins = 100_000, 20
	order, other := Spec{Seed: "1"}.RandomOrder(records), Spec{Seed: "2"}.RandomOrder(records)
	bin := func(index int) int { return index * bins / records }
	places, neighbours, lowDigits, seeds := map[[2]int]int{}, map[[2]int]int{}, map[[2]int]int{}, map[[2]int]int{}
	for place, index := range order {
		next := order[(place+1)%records]
		places[[2]int{bin(place), bin(index)}]++
		neighbours[[2]int{bin(index), bin(next)}]++
		lowDigits[[2]int{index % bins, next % bins}]++
		seeds[[2]int{bin(index), bin(other[place])}]++
	}
	for what, counts := range map[string]map[[2]int]int{"places": places, "neighbours": neighbours, "low digits": lowDigits, "two seeds": seeds} {
		requireEven(t, what, counts, bins*bins, (bins-1)*(bins-1))
	}
}
