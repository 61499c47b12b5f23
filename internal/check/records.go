package check

import (
	"io"
	"strings"
)

// records are framed as a script reads or prints them. A line has its LF.
type records []string

func (r records) at(indexes []int) (picked records) {
	for _, i := range indexes {
		picked = append(picked, r[i])
	}
	return picked
}

func (r records) size() (bytes int64) {
	for _, one := range r {
		bytes += int64(len(one))
	}
	return bytes
}

func (r records) reader() io.Reader { return strings.NewReader(strings.Join(r, "")) }

func (r records) where(keep func(line string) bool) (kept records) {
	for _, line := range r {
		if keep(strings.TrimSuffix(line, "\n")) {
			kept = append(kept, line)
		}
	}
	return kept
}

// mostly reports whether nine in ten lines pass a test.
func (r records) mostly(test func(line string) bool) bool {
	return len(r) > 0 && 10*len(r.where(test)) >= 9*len(r)
}

// without returns r less one occurrence of each record of others.
func (r records) without(others records) (rest records) {
	counts := others.counts()
	for _, one := range r {
		if counts[one]--; counts[one] < 0 {
			rest = append(rest, one)
		}
	}
	return rest
}

func (r records) counts() map[string]int {
	counts := map[string]int{}
	for _, one := range r {
		counts[one]++
	}
	return counts
}
