package tally

import (
	"cmp"
	"slices"
)

// A Field counts the records that lacked a field which the job uses.
type Field struct {
	Name             string
	Records, Missing int64 `json:",omitempty"`
	// Required is set if the job fails when no record has it. Seen then lists what a record does have.
	Required bool   `json:",omitempty"`
	Seen     string `json:",omitempty"`
}

// Fields hold each field once.
type Fields []Field

// Add adds the counts of some fields.
func (f *Fields) Add(more ...Field) {
	for _, field := range more {
		i := slices.IndexFunc(*f, func(known Field) bool { return known.Name == field.Name })
		if i < 0 {
			*f = append(*f, field)
			continue
		}
		known := &(*f)[i]
		known.Records, known.Missing, known.Seen = known.Records+field.Records, known.Missing+field.Missing, cmp.Or(known.Seen, field.Seen)
	}
}
