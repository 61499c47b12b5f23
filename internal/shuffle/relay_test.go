package shuffle

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

// mergeOf visits that many records, and then returns end.
func mergeOf(count int, end error) func(sortspill.Visit) error {
	return func(visit sortspill.Visit) error {
		for i := range count {
			if err := visit(fmt.Append(nil, i), []byte(strings.Repeat("v", i%90)), 1+i%3, i%2 == 0); err != nil {
				return err
			}
		}
		return end
	}
}

func noteIn(seen *[]string) sortspill.Visit {
	return func(key, value []byte, count int, newKey bool) error {
		*seen = append(*seen, fmt.Sprintf("%s %s %d %v", key, value, count, newKey))
		return nil
	}
}

func TestRelayKeepsRecordsAndTheirOrder(t *testing.T) {
	for _, count := range []int{0, 5, 60_000} {
		var got, want []string
		merge := mergeOf(count, nil)
		if err := errors.Join(merge(noteIn(&want)), Relay(merge, noteIn(&got))); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d records of %d, error %v", len(got), count, err)
		}
	}
}

func TestRelayReturnsTheEarlierError(t *testing.T) {
	ofMerge, ofVisit := errors.New("merge"), errors.New("visit")
	if err := Relay(mergeOf(5, ofMerge), noteIn(new([]string))); !errors.Is(err, ofMerge) {
		t.Errorf("error %v, want the merge's", err)
	}
	// Every number of full batches that can be under way when the visitor fails.
	for count := 5; count < 60_000; count += 4_000 {
		err := Relay(mergeOf(count, ofMerge), func([]byte, []byte, int, bool) error { return ofVisit })
		if !errors.Is(err, ofVisit) {
			t.Errorf("%d records: error %v, want the visitor's", count, err)
		}
	}
}
