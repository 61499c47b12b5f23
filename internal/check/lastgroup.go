package check

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mrstream/mrstream/internal/task"
)

// checkLastGroup finds the last key that the reducer printed, and ends the input with that
// key. A filter or a top ten still prints it; a reducer that waits for the next key doesn't.
func (c *checker) checkLastGroup(t *trial) error {
	if !t.step.Reducer.IsProcess() || c.unsteady[t.step] {
		return nil
	}
	input, output := t.reduced.inputs[0], t.reduced.outputs[0]
	for i, other := range t.reduced.outputs {
		if len(other) > len(output) {
			input, output = t.reduced.inputs[i], other
		}
	}
	all := c.view(t.step).groups(input)
	// A line or two at the end may be totals.
	for trailing := range min(len(output), 3) {
		body := output[:len(output)-trailing]
		about := subject(all, asText(t.step.Reducer.Out, body[len(body)-1]))
		if about == len(all)-1 {
			return nil
		}
		if about < 0 {
			continue
		}
		shorter, err := c.reduceWith(t.step, task.Reducer, input[:all[about].end])
		if err != nil && !isScriptFailure(err) {
			return err
		}
		kept := len(shorter) - trailing
		if err != nil || kept < 0 || kept >= len(body) || !slices.Equal(shorter[:kept], body[:kept]) {
			return nil
		}
		if holds, err := c.holdsBack(t.step, input[:all[about].start], all[len(all)-1].of(input), shorter, trailing); !holds {
			return err
		}
		if proven, err := c.reproduces(t, t.step.Reducer.Out, compare(output, shorter),
			func() (records, error) { return c.reduceWith(t.step, task.Reducer, input) },
			func() (records, error) { return c.reduceWith(t.step, task.Reducer, input[:all[about].end]) },
		); !proven {
			return err
		}
		c.add(finding{
			title: "the reducer seems to drop its last group", command: t.step.Reducer.Command,
			evidence: []row{
				{"last input", c.view(t.step).show(input[len(input)-1:], 1)},
				{"last printed", showPlain(t.step.Reducer.Out, body[len(body)-1:], 1)},
				{"lost", []string{"that line too, when the input ends with its key"}},
			},
			fix: "print the open group once more when the input ends: after the loop, or in awk's END",
		})
		return nil
	}
	return nil
}

// holdsBack reports whether the reducer prints the same whichever of two groups ends its input.
// One that doesn't has printed something of the last, such as its values or the gap to its key.
func (c *checker) holdsBack(step *task.Step, before, other, printed records, trailing int) (bool, error) {
	swapped, err := c.reduceWith(step, task.Reducer, slices.Concat(before, other))
	if isScriptFailure(err) {
		return false, nil
	}
	kept := len(printed) - trailing
	return err == nil && len(swapped) == len(printed) && slices.Equal(swapped[:kept], printed[:kept]), err
}

// subject returns the last group that a line of output names, or -1. The surest signs come first.
func subject(all []group, line string) int {
	words := strings.FieldsFunc(line, isBreak)
	names := func(field string) bool {
		wanted := strings.FieldsFunc(field, isBreak)
		for i := 0; len(wanted) > 0 && i+len(wanted) <= len(words); i++ {
			if slices.Equal(words[i:i+len(wanted)], wanted) {
				return true
			}
		}
		return false
	}
	namesAll := func(key []string) bool { return !slices.ContainsFunc(key, func(f string) bool { return !names(f) }) }
	for _, sign := range []func(key []string) bool{
		func(key []string) bool {
			return strings.HasPrefix(line, key[0]) && namesAll(key) && !isContinued(line, key[0])
		},
		namesAll,
		func(key []string) bool { return names(key[0]) },
	} {
		for i, g := range slices.Backward(all) {
			if len(g.key) > 0 && sign(g.key) {
				return i
			}
		}
	}
	return -1
}

func isBreak(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// isContinued reports whether a line's first word goes on after a prefix.
func isContinued(line, prefix string) bool {
	return len(line) > len(prefix) && strings.IndexFunc(line[len(prefix):], isBreak) != 0
}
