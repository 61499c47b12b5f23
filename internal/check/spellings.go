package check

import (
	"bytes"
	"slices"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
)

// checkSpellings finds a key that reaches a script in two spellings, such as 1 and 1.0.
func (c *checker) checkSpellings(t *trial) error {
	role, program := task.Reducer, t.step.Reducer
	if !program.IsProcess() {
		role, program = task.Combiner, t.step.Combiner
	}
	v, input := c.view(t.step), t.reduced.input()
	if !program.IsProcess() || v.picker == nil || v.picker.Syntax == fields.Numbered {
		return nil
	}
	for _, g := range v.groups(input) {
		if pair := v.respelt(g.of(input)); pair != nil {
			fix := "compare keys once they are parsed, as by a JSON or CSV library, and not as they are spelt; or have a mapper print each in one way"
			c.add(finding{
				title: "keys that are equal but spelt differently reach the " + string(role) + " as one group", command: program.Command,
				evidence: []row{{"one key", v.show(pair, len(pair))}}, fix: fix,
			})
			break
		}
	}
	return nil
}

// respelt returns two records of a group that spell a field of its key differently, or nil.
func (v view) respelt(group records) records {
	for _, index := range v.keys {
		var first string
		var spelling []byte
		for _, one := range group {
			switch value := v.values(one)[index]; {
			case value.Kind == fields.Missing:
			case first == "":
				first, spelling = one, slices.Clone(value.Raw)
			case !bytes.Equal(value.Raw, spelling):
				return records{first, one}
			}
		}
	}
	return nil
}
