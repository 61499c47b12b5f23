package parquet

import "fmt"

// A Form says how a column's values are spelt. Equal values of two forms are not one key.
type Form struct{ Column, Spelling string }

// Forms returns one for each of Paths, except for columns that can hold any value or none.
func (s Schema) Forms() []Form { return appendForms(nil, "", fieldsOf(s.Root.Children)) }

func appendForms(forms []Form, prefix string, fields []*field) []Form {
	for _, f := range fields {
		if members := f.members(); members != nil {
			forms = appendForms(forms, prefix+f.name+".", members)
		} else if spelling := spellingOf(f); spelling != "" {
			forms = append(forms, Form{prefix + f.name, spelling})
		}
	}
	return forms
}

func spellingOf(f *field) string {
	a, class := f.leaf.Annotation, textOf(f.leaf).class
	switch {
	case f.shape == array:
		return "lists"
	case f.shape != scalar || a.Meaning == Null || class == document:
		return ""
	case f.leaf.Type == Boolean:
		return "booleans"
	case class == bare || class == float:
		return "numbers"
	case f.leaf.Type == Int96:
		return clockSpelling("timestamps", Annotation{Scale: 9})
	case a.Meaning == Timestamp:
		return clockSpelling("timestamps", a)
	case a.Meaning == Time:
		return clockSpelling("times", a)
	case a.Meaning == Date:
		return "dates"
	case class == characters || a.Meaning == UUID || a.Meaning == Interval:
		return "strings"
	}
	return "binary values"
}

func clockSpelling(noun string, a Annotation) string {
	if a.UTC {
		noun = "UTC " + noun
	}
	return fmt.Sprintf("%s with %d decimals", noun, a.Scale)
}
