package hadoop

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/text"
)

// nearestProperty returns the known name that this one misses by its case, a slip or two,
// one dropped word, or mapred in the place of mapreduce.
func nearestProperty(name string) (nearest string) {
	simplify := func(name string) string { return strings.Replace(strings.ToLower(name), "mapreduce.", "mapred.", 1) }
	best := math.MaxInt
	// Of equally near names, the one with the prefix that was typed wins.
	for _, spelling := range []func(string) string{strings.ToLower, simplify} {
		for _, known := range slices.Sorted(maps.Keys(properties)) {
			typed, meant := spelling(name), spelling(known)
			slips, near := text.Slips(typed, meant, ".")
			if !near && dropsOneWord(meant, typed) {
				slips, near = len(meant)-len(typed), true
			}
			if near && slips < best {
				nearest, best = known, slips
			}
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
