package ledger

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A Fingerprint stands for all that a task's result depends on. It is in pieces, each a
// [Digest], so that a difference can be named.
type Fingerprint struct {
	// Input stands for the content that the task read, and Cuts for where its splits start and end.
	Input string
	Cuts  string `json:",omitempty"`

	Settings string `json:",omitempty"`
	Command  string `json:",omitempty"`
	// Scripts has a digest for each file and variable that the command depends on.
	Scripts map[string]string `json:",omitempty"`
	// Absent has the names in the command that were still no file's when the task ended.
	Absent []string `json:",omitempty"`
}

// Difference says why work with this fingerprint will not do for a task that has another one
// now, or returns "". It names the task's input as given.
//
// Only files that existed when the work was done count as its scripts, since a later one may be
// its own log. Absent is for the caller to check.
func (was Fingerprint) Difference(now Fingerprint, input string) string {
	switch {
	case was.Settings != now.Settings:
		return "the settings changed"
	case was.Command != now.Command:
		return "the command changed"
	}
	for _, name := range slices.Sorted(maps.Keys(was.Scripts)) {
		if was.Scripts[name] != now.Scripts[name] {
			return name + " changed"
		}
	}
	switch {
	case was.Input != now.Input && was.Cuts != now.Cuts:
		return "the input changed, or other settings divide it differently"
	case was.Input != now.Input:
		return input + " changed"
	case was.Cuts != now.Cuts:
		return "the split size changed"
	}
	return ""
}

// Digest stands for plain data. A struct counts as the names and values of those of its fields
// that are not zero, in any order. So a field can be added, and a type moved or renamed, and kept
// work stays valid for the jobs that leave the new field alone.
func Digest(values ...any) string {
	return fmt.Sprintf("%016x", xxhash.Sum64(encode(nil, reflect.ValueOf(values))))
}

func encode(out []byte, v reflect.Value) []byte {
	switch {
	case v.CanInt():
		return strconv.AppendInt(out, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(out, v.Uint(), 10)
	}
	switch v.Kind() {
	case reflect.Invalid:
		return out
	case reflect.Bool:
		return strconv.AppendBool(out, v.Bool())
	case reflect.String:
		return strconv.AppendQuote(out, v.String()) // Unlike JSON, it tells apart bytes that are not UTF-8.
	case reflect.Pointer, reflect.Interface:
		return encode(out, v.Elem())
	case reflect.Slice, reflect.Array:
		out = append(out, '[')
		for i := range v.Len() {
			out = append(encode(out, v.Index(i)), ',')
		}
		return append(out, ']')
	case reflect.Struct:
		var fields []string
		for field, value := range v.Fields() {
			if !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0) {
				fields = append(fields, field.Name+":"+string(encode(nil, value)))
			}
		}
		slices.Sort(fields)
		return append(out, "{"+strings.Join(fields, ",")+"}"...)
	}
	panic("a " + v.Type().String() + " cannot be part of a fingerprint")
}
