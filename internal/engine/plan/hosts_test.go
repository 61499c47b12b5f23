package plan

import (
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store"
)

func TestHostsAreRankedByTheirShare(t *testing.T) {
	blocks := []store.Block{
		{Start: 0, End: 100, Hosts: []string{"b", "a"}},
		{Start: 100, End: 200, Hosts: []string{"c", "b"}},
		{Start: 200, End: 300},
		{Start: 300, End: 310, Hosts: strings.Split("lkjihgfedcba", "")},
	}
	for _, c := range []struct {
		start, end int64
		want       string
	}{
		{0, 100, "ab"}, {100, 200, "bc"}, {99, 100, "ab"}, {0, 200, "bac"}, {90, 200, "bc"}, {0, 110, "ba"},
		{200, 300, ""}, {300, 310, "abcdefghij"}, {310, 400, ""},
	} {
		if got := strings.Join(hostsOf(blocks, c.start, c.end), ""); got != c.want {
			t.Errorf("bytes %d-%d: hosts %q, want %q", c.start, c.end, got, c.want)
		}
	}
}
