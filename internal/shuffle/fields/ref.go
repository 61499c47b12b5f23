// Package fields cuts records into their fields: numbered ones, the columns of CSV, or the values
// at paths in JSON. Sorting, partitioning, the built-in reducers, routing and check all use it.
package fields

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxNumber is the highest field number.
const MaxNumber = 100_000

// A Ref names one field, in exactly one of four ways. The zero Ref names none.
type Ref struct {
	Number int    `json:",omitempty"` // from 1
	Name   string `json:",omitempty"` // of a column
	Path   string `json:",omitempty"` // in JSON, as the user wrote it
	Whole  bool   `json:",omitempty"` // the whole record, which users call field 0
}

// String returns the field as a flag takes it.
func (r Ref) String() string {
	switch {
	case r.Path != "":
		return r.Path
	case r.Name == "":
		return strconv.Itoa(r.Number)
	case strings.ContainsAny(r.Name, `,:`) || strings.ContainsAny(r.Name[:1], `." `) || strings.HasSuffix(r.Name, " ") || numberAndOrder.MatchString(r.Name) || numberLike.MatchString(r.Name):
		return `"` + strings.ReplaceAll(r.Name, `"`, `""`) + `"`
	}
	return r.Name
}

// equal takes two spellings of one path, such as .a and ."a", for one field.
func (r Ref) equal(other Ref) bool {
	if r.Path == "" || other.Path == "" {
		return r == other
	}
	steps, _, _ := parsePath(r.Path)
	otherSteps, _, _ := parsePath(other.Path)
	return slices.Equal(steps, otherSteps)
}

// IsNamed reports whether the field has a name or a path.
func (r Ref) IsNamed() bool { return r.Name != "" || r.Path != "" }

var (
	// numberLike matches what is more likely a slip than the name of a column, such as 2x or 1-3.
	numberLike     = regexp.MustCompile(`^[-+]?[0-9][-0-9. ]*[a-zA-Z]{0,2}$`)
	numberAndOrder = regexp.MustCompile(`^([0-9]+)([nrV]*)$`)
	quotedName     = regexp.MustCompile(`^"(?:[^"]|"")*"`)
)

// Cut takes the first field off a list, and returns the rest from the comma or colon that
// follows it. Order letters may follow a number directly, as in 3nr, and are then part of the rest.
func Cut(list string) (ref Ref, rest string, err error) {
	list = strings.TrimLeft(list, " ")
	switch {
	case strings.HasPrefix(list, "."):
		_, rest, err = parsePath(list)
		ref.Path = list[:len(list)-len(rest)]
	case strings.HasPrefix(list, `"`):
		quoted := quotedName.FindString(list)
		if len(quoted) <= 2 {
			return ref, "", fmt.Errorf("%s has no name between two double quotes", list)
		}
		ref.Name, rest = strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`), list[len(quoted):]
	default:
		end := strings.IndexAny(list+",", ",:")
		return parseBare(strings.TrimRight(list[:end], " "), list[end:])
	}
	rest = strings.TrimLeft(rest, " ")
	if err == nil && rest != "" && rest[0] != ',' && rest[0] != ':' {
		err = fmt.Errorf(`%q cannot follow %s; a path is made of .name, [0] and ."odd name", with no expressions, and order letters follow a colon`, rest, ref)
	}
	return ref, rest, err
}

func parseBare(word, rest string) (Ref, string, error) {
	match := numberAndOrder.FindStringSubmatch(word)
	switch {
	case word == "" || match == nil && numberLike.MatchString(word):
		return Ref{}, "", fmt.Errorf("%q is not a field; give a number from 1, then n for numeric or r for reversed, as in 3nr,4;"+
			" or a path or a column's name, in double quotes if it looks like a number", word)
	case match == nil:
		return Ref{Name: word}, rest, nil
	}
	number, err := strconv.Atoi(match[1])
	if err != nil || number > MaxNumber {
		return Ref{}, "", fmt.Errorf("there is no field %s; fields count from 1 to %d", match[1], MaxNumber)
	}
	if match[2] != "" {
		rest = ":" + match[2] + rest
	}
	return Ref{Number: number, Whole: number == 0}, rest, nil
}

// Parse reads one field that is not the whole record.
func Parse(text string) (Ref, error) {
	ref, rest, err := Cut(text)
	switch {
	case err != nil:
	case rest != "":
		err = errors.New("give one field; a name that holds a comma or a colon goes in double quotes")
	case ref.Whole:
		err = errors.New("fields count from 1 here, since 0 is the whole line")
	}
	return ref, err
}
