package check

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task"
)

// twins are two runs of records whose keys differ as text in one field, but are the same
// floating-point number there: 007 and 7, 1e3 and 1000, or two ids of 19 digits.
type twins struct {
	field         int // an index of the view's values
	first, second records
}

// twinsTried bounds the runs that a sample full of long ids costs.
const twinsTried = 3

// checkNumericKeys finds a reducer or combiner that takes twins for one key, as awk's $1 != key does.
func (c *checker) checkNumericKeys(t *trial) error {
	v := c.view(t.step)
	// JSON says itself what is a number.
	if v.picker == nil || v.picker.Syntax == fields.JSON || c.unsteady[t.step] {
		return nil
	}
	all := v.findTwins(t.reduced.input(), t.step.Shuffle.Partitions)
	for _, role := range []task.Role{task.Reducer, task.Combiner} {
		program := t.step.Reducer
		if role == task.Combiner {
			program = t.step.Combiner
		}
		if !program.IsProcess() || role == task.Combiner && program.Command == t.step.Reducer.Command {
			continue
		}
		for _, pair := range all {
			merges, err := c.merges(t.step, role, pair)
			if err != nil && !isScriptFailure(err) {
				return err
			}
			if merges {
				c.add(finding{
					title: "the " + string(role) + " compares keys as numbers, and takes two different keys for one", command: program.Command,
					evidence: []row{{"merged", v.show(records{pair.first[0], pair.second[0]}, 2)}},
					fix:      fmt.Sprintf(`compare them as text; in awk, write ($%d "") != key`, v.column(pair.field)),
				})
				break
			}
		}
	}
	return nil
}

// findTwins looks in each field that groups or sorts. With one reducer only neighbours can
// be merged; with several, any two may become neighbours in a partition.
func (v view) findTwins(sorted records, partitions int) (all []twins) {
	ordering := slices.Clone(v.keys)
	for _, f := range v.sorted {
		if !slices.Contains(ordering, f.Number) {
			ordering = append(ordering, f.Number)
		}
	}
	type identity struct {
		outer string // the fields before this one
		value float64
	}
	for depth, field := range ordering {
		byValue := slices.ContainsFunc(v.sorted, func(f order.Field) bool { return f.Number == field && f.Numeric })
		latest, runs := map[identity]int{}, v.groupsBy(sorted, ordering[:depth+1])
		for i, run := range runs {
			if len(run.key) <= depth {
				continue
			}
			value, ok := asDouble(run.key[depth])
			if !ok {
				continue
			}
			id := identity{strings.Join(run.key[:depth], "\x00"), value}
			before, seen := latest[id]
			latest[id] = i
			if !seen || before != i-1 && partitions == 1 {
				continue
			}
			// Whoever sorts by value means 1 and 1.0 to be the same.
			if a, b := runs[before].key[depth], run.key[depth]; a == b || byValue && isSameNumber(a, b) {
				continue
			}
			all = append(all, twins{field, runs[before].of(sorted), run.of(sorted)})
			if len(all) == twinsTried {
				return all
			}
		}
	}
	return all
}

// merges reports whether a program prints something else when twins are neighbours than when
// a third key lies between them, although that makes no difference to keys that are no twins.
// So head, which minds any order, passes, and so does a table that is indexed by number.
func (c *checker) merges(step *task.Step, role task.Role, pair twins) (bool, error) {
	v := c.view(step)
	others := otherNumbers(string(v.values(pair.second[0])[pair.field].Text()))
	between := v.withField(pair.second, pair.field, others[1])
	mindsOrder := func(second records) (bool, error) {
		together, err := c.reduceUnsorted(step, role, slices.Concat(pair.first, second, between))
		if err != nil {
			return false, err
		}
		apart, err := c.reduceUnsorted(step, role, slices.Concat(pair.first, between, second))
		return err == nil && !compare(together, apart).isNone(), err
	}
	if minds, err := mindsOrder(pair.second); !minds {
		return false, err
	}
	minds, err := mindsOrder(v.withField(pair.second, pair.field, others[0]))
	return err == nil && !minds, err
}

// otherNumbers returns two numbers that differ from a key and from each other. The first is as
// like the key as it can be, for a reducer that groups by a prefix, and the second is unlike it.
func otherNumbers(key string) (others [2]string) {
	value, _ := asDouble(key)
	var candidates []string
	for i, digit := range slices.Backward([]byte(key)) {
		if '0' <= digit && digit <= '9' {
			candidates = append(candidates, key[:i]+string('0'+(digit-'0')^1)+key[i+1:])
		}
	}
	differing := func(candidates []string, taken ...float64) string {
		return candidates[slices.IndexFunc(candidates, func(s string) bool {
			v, _ := asDouble(s)
			return !slices.Contains(taken, v)
		})]
	}
	plain := []string{"91", "82", "73"}
	others[0] = differing(append(candidates, plain...), value)
	like, _ := asDouble(others[0])
	others[1] = differing(plain, value, like)
	return others
}

// asDouble reads a field as awk does, to which a hash such as 12e45678 is infinite.
func asDouble(field string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

func isSameNumber(a, b string) bool {
	const precision = 1024
	x, _, errA := big.ParseFloat(strings.TrimSpace(a), 10, precision, big.ToNearestEven)
	y, _, errB := big.ParseFloat(strings.TrimSpace(b), 10, precision, big.ToNearestEven)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}
