package check

import (
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/task"
)

// A group is the records of one key in sorted input, from the index start to just before end.
type group struct {
	key        []string
	start, end int
}

func (g group) of(sorted records) records { return sorted[g.start:g.end] }

func groups(step *task.Step, sorted records) []group {
	return groupsBy(step, sorted, step.Shuffle.Order.KeyFields())
}

func groupsBy(step *task.Step, sorted records, keyFields []int) (all []group) {
	for i, one := range sorted {
		if key := keyOf(step, one, keyFields); len(all) == 0 || !slices.Equal(key, all[len(all)-1].key) {
			all = append(all, group{key: key, start: i})
		}
		all[len(all)-1].end = i + 1
	}
	return all
}

func keyOf(step *task.Step, one string, keyFields []int) (key []string) {
	if wire := step.Reducer.In; !wire.IsText() {
		first, _, _ := wire.Next([]byte(one))
		return []string{string(first.AppendText(nil))}
	}
	fields := strings.Split(strings.TrimSuffix(one, "\n"), step.Shuffle.Order.Separator)
	for _, n := range keyFields {
		if n <= len(fields) {
			key = append(key, fields[n-1])
		}
	}
	return key
}
