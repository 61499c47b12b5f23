package order

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A Column is a field as --sort names it, with its order letters.
type Column struct {
	fields.Ref
	Numeric, Reverse, Natural bool
}

// ParseSort reads a list such as "3nr,4" or "amount:nr,.user.id".
func ParseSort(list string) (columns []Column, err error) {
	for more := true; more; {
		var column Column
		var letters string
		column.Ref, list, err = fields.Cut(list)
		if err != nil {
			return nil, err
		}
		letters, list, more = strings.Cut(list, ",")
		if err := column.setOrder(strings.TrimSpace(letters)); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(columns, func(c Column) bool { return c.Ref == column.Ref }) {
			return nil, fmt.Errorf("field %s is named twice; this is a list of fields, not a range as in sort -k", column.Ref)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (c *Column) setOrder(letters string) error {
	if letters == "" {
		return nil
	}
	letters = letters[1:] // the colon
	if !slices.Contains([]string{"n", "r", "V", "nr", "rn", "Vr", "rV"}, letters) {
		return fmt.Errorf("%q is not an order for %s; give n for numeric or V for natural, and r for reversed. A name that holds a colon goes in double quotes", letters, c.Ref)
	}
	c.Numeric, c.Reverse, c.Natural = strings.Contains(letters, "n"), strings.Contains(letters, "r"), strings.Contains(letters, "V")
	return nil
}

// ParseKey reads a list such as "1,2" or "city,.kind".
func ParseKey(list string) (refs []fields.Ref, err error) {
	columns, err := ParseSort(list)
	for _, c := range columns {
		if c != (Column{Ref: c.Ref}) {
			return nil, errors.New("give only fields, as in 1,2; n and r belong in --sort, and so does V")
		}
		refs = append(refs, c.Ref)
	}
	return refs, err
}
