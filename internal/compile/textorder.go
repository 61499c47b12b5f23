package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
)

// numbersSortedAsText warns where a step sorts a column that the step before has counted or summed, without
// the letter n. The same job on JSON needs no letter, since there a number is known for one.
func numbersSortedAsText(steps []*parsedStep) (warnings []string) {
	for i := 1; i < len(steps); i++ {
		if steps[i].syntax != fields.CSV || steps[i].hasMapper() {
			continue
		}
		for _, column := range steps[i].sort {
			isComputed := slices.ContainsFunc(steps[i-1].builtin.figures, func(f figure) bool { return f.isNumberNamed(column.Name) })
			if isComputed && !column.Numeric && !column.Natural {
				warnings = append(warnings, fmt.Sprintf("step %d sorts %s as text, which puts 10 before 9; for the order of numbers add the letter n, as in %[2]s:n or %[2]s:nr", i+1, column.Ref))
			}
		}
	}
	return warnings
}

func (f figure) isNumberNamed(title string) bool {
	switch f.op {
	case fold.Count, fold.Sum, fold.Mean, fold.Distinct:
		return strings.EqualFold(title, strings.TrimPrefix(f.field.Name+"_"+f.op, "_"))
	}
	return false
}
