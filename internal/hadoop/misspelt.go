package hadoop

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// nearestProperty returns the known name that this one misses by its case, a letter or two,
// one dropped word, or mapred in the place of mapreduce.
func nearestProperty(name string) (nearest string) {
	simplify := func(name string) string { return strings.Replace(strings.ToLower(name), "mapreduce.", "mapred.", 1) }
	name = simplify(name)
	best := math.MaxInt
	for _, known := range slices.Sorted(maps.Keys(properties)) {
		simple, distance := simplify(known), math.MaxInt
		allowed := min(len(simple)/10, 2)
		if len(name) <= len(simple)+allowed {
			distance = smetrics.WagnerFischer(name, simple, 1, 1, 1)
		}
		if distance < best && (distance <= allowed || dropsOneWord(simple, name)) {
			nearest, best = known, distance
		}
	}
	return nearest
}

// dropsOneWord ignores names so short that the rest could be anybody's.
func dropsOneWord(full, short string) bool {
	words := strings.Split(full, ".")
	for i := range words {
		if len(words) > 4 && strings.Join(slices.Concat(words[:i], words[i+1:]), ".") == short {
			return true
		}
	}
	return false
}
