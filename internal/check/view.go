package check

import (
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task"
)

// A view cuts a step's map output into the fields that its shuffle takes.
type view struct {
	wire record.Wire
	// picker is nil where records are not lines, are not shuffled, or lack the header that they need.
	picker *fields.Picker
	// keys and sorted are indexes of the picker's values.
	keys   []int
	sorted []order.Field
}

func (r *runner) view(step *task.Step) view {
	v := view{wire: step.Reducer.In}
	if step.Shuffle == nil || step.Shuffle.IsRandom() {
		return v
	}
	spec, index := step.Shuffle.Fields, func(number int) int { return number - 1 }
	if !step.Shuffle.Picks() {
		spec = fields.Spec{Separator: step.Shuffle.Order.Separator}
		index = func(number int) int { return spec.Add(fields.Ref{Number: number}) - 1 }
	}
	for _, number := range step.Shuffle.Order.KeyFields() {
		v.keys = append(v.keys, index(number))
	}
	for _, field := range step.Shuffle.Order.Sort {
		field.Number = index(field.Number)
		v.sorted = append(v.sorted, field)
	}
	if header := r.headers[step.Number]; v.wire.IsText() && (header.IsSet() || spec.Syntax != fields.CSV) {
		v.picker, _ = fields.NewPicker(spec, header) // The sort reports a header that lacks a field.
	}
	return v
}

// values returns a record's fields, which last until the next call, or nil for a bad record.
func (v view) values(one string) []fields.Value {
	if v.picker == nil || v.picker.Load([]byte(strings.TrimSuffix(one, "\n"))) != nil {
		return nil
	}
	return v.picker.Values
}

// A group is the records of one key in sorted input, from the index start to just before end.
type group struct {
	// key has the text of each field that the first record has.
	key        []string
	start, end int
}

func (g group) of(sorted records) records { return sorted[g.start:g.end] }

func (v view) groups(sorted records) []group { return v.groupsBy(sorted, v.keys) }

func (v view) groupsBy(sorted records, keys []int) (all []group) {
	var last string
	for i, one := range sorted {
		key, identity := v.keyOf(one, keys)
		if i == 0 || identity != last {
			all, last = append(all, group{key: key, start: i}), identity
		}
		all[len(all)-1].end = i + 1
	}
	return all
}

// keyOf returns the text of some fields, and what is the same for all their spellings.
func (v view) keyOf(one string, keys []int) (key []string, identity string) {
	if !v.wire.IsText() {
		first, _, _ := v.wire.Next([]byte(one))
		identity = string(first.AppendText(nil))
		return []string{identity}, identity
	}
	values := v.values(one)
	if values == nil {
		return nil, ""
	}
	for _, i := range keys {
		value := values[i]
		if value.Kind != fields.Missing {
			key = append(key, string(value.Text()))
		} else if v.picker.Syntax != fields.JSON {
			value = fields.Value{Kind: fields.Text}
		}
		identity += string(order.AppendValue(nil, &value))
	}
	return key, identity
}

// bracketed returns a record as text, with brackets around the fields that group it.
func (v view) bracketed(one string) string {
	if v.keys == nil {
		return asText(v.wire, one)
	}
	if !v.wire.IsText() {
		key, value, _ := v.wire.Next([]byte(one))
		return "[" + string(key.AppendText(nil)) + "]" + v.wire.Separator + string(value.AppendText(nil))
	}
	line, values := strings.TrimSuffix(one, "\n"), v.values(one)
	var keys []fields.Value
	for _, i := range v.keys {
		if values != nil && values[i].Kind != fields.Missing {
			keys = append(keys, values[i])
		}
	}
	slices.SortFunc(keys, func(a, b fields.Value) int { return a.Start - b.Start })
	var marked string
	done := 0
	for _, key := range keys {
		if key.Start >= done { // One path may lead into another's value.
			marked, done = marked+line[done:key.Start]+"["+string(key.Raw)+"]", key.Start+len(key.Raw)
		}
	}
	return marked + line[done:]
}

// withField returns records with another value in a field.
func (v view) withField(all records, index int, value string) (changed records) {
	for _, one := range all {
		old := v.values(one)[index]
		if old.Kind == fields.Missing {
			continue
		}
		start, length := old.Start, len(old.Raw)
		if old.TextStart() >= 0 {
			start, length = old.TextStart(), len(old.Text())
		}
		changed = append(changed, one[:start]+value+one[start+length:])
	}
	return changed
}

// column returns the number that awk has for a field of numbered lines or CSV.
func (v view) column(index int) int {
	if v.picker.Syntax != fields.CSV {
		return v.picker.Refs[index].Number
	}
	columns, _ := v.picker.Header.Find(v.picker.Refs) // The picker has found them.
	return columns[index] + 1
}
