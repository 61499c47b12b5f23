package check

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A difference is the records that only one of two outputs has. Order is no part of it.
type difference struct{ lost, gained records }

func (d difference) isNone() bool { return len(d.lost)+len(d.gained) == 0 }

// compare overlooks rounding, since fractions that are added in another order differ in their last digits.
func compare(before, after records) (d difference) {
	gained := after.without(before)
	alike := map[string]records{}
	for _, one := range gained {
		alike[skeleton(one)] = append(alike[skeleton(one)], one)
	}
	var rounded records
	for _, one := range before.without(after) {
		shape := skeleton(one)
		// Both outputs are usually in one order, so a record's match is among the first.
		candidates := alike[shape][:min(len(alike[shape]), 16)]
		if i := slices.IndexFunc(candidates, func(other string) bool { return isRounding(one, other) }); i >= 0 {
			rounded = append(rounded, candidates[i])
			candidates[i] = candidates[0]
			alike[shape] = alike[shape][1:]
		} else {
			d.lost = append(d.lost, one)
		}
	}
	d.gained = gained.without(rounded)
	return d
}

var number = regexp.MustCompile(`-?\d+(\.\d+)?([eE][-+]?\d+)?`)

// tolerance covers a few roundings to the six digits that awk prints.
const tolerance = 2e-5

func skeleton(line string) string { return number.ReplaceAllString(line, "0") }

// isRounding compares the numbers of two lines with one skeleton. Integers must be equal.
func isRounding(a, b string) bool {
	return slices.EqualFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(a, b string) bool {
		x, _ := strconv.ParseFloat(a, 64) // Out of range is infinite, and so close to nothing.
		y, _ := strconv.ParseFloat(b, 64)
		return a == b || strings.ContainsAny(a+b, ".eE") && math.Abs(x-y) <= tolerance*math.Min(math.Abs(x), math.Abs(y))+1e-9
	})
}
