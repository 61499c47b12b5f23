package task

import "slices"

// InputFields returns the numbered fields that the step takes from an input record if no mapper
// comes between: those that group or route, and all of them.
func (s *Step) InputFields() (keys, all []int) {
	spec := s.Shuffle
	if spec != nil && spec.IsRandom() {
		spec = nil
	}
	if spec != nil && spec.Picks() {
		for _, field := range spec.Order.KeyFields() {
			keys = append(keys, spec.Fields.Refs[field-1].Number)
		}
		for _, ref := range spec.Fields.Refs {
			all = append(all, ref.Number)
		}
	} else if spec != nil && spec.Wire.IsText() {
		keys, all = slices.Clone(spec.Order.KeyFields()), []int{spec.PartitionField}
		for _, field := range spec.Order.Sort {
			all = append(all, field.Number)
		}
		if s.Reducer.Fold.NewCheck() != nil {
			all = append(all, slices.Max(keys)+1)
		}
	}
	if s.Reducer.Command == "" && s.Output.Routes() {
		keys = append(keys, s.Output.Fields.Refs[0].Number)
	}
	return s.inRecord(keys), s.inRecord(slices.Concat(keys, all))
}

func (s *Step) inRecord(numbers []int) (own []int) {
	for _, number := range numbers {
		if s.Input.NameSeparator != "" {
			number--
		}
		if s.Input.Offsets {
			number-- // The path and the offset come first.
		}
		if number > 0 {
			own = append(own, number)
		}
	}
	return own
}
