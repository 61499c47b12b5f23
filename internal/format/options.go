package format

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// MaxDelimiter is the length of the longest record delimiter or XML mark.
const MaxDelimiter = 4 << 10

// Options say how a step's inputs are read.
type Options struct {
	// Format and Codec override what a file's content says. Codec may be "none".
	Format string `json:",omitempty"`
	Codec  string `json:",omitempty"`
	// Delimiter ends a record of text or kv, in place of LF and CRLF.
	Delimiter string `json:",omitempty"`
	// KeySeparator ends the key of a kv record. It is a tab unless set.
	KeySeparator string `json:",omitempty"`
	// Begin and End mark an XML record.
	Begin string `json:",omitempty"`
	End   string `json:",omitempty"`
	// Length is that of each fixed record.
	Length int `json:",omitempty"`
	// Multiline applies to the inputs that are text.
	Multiline Multiline      `json:",omitzero"`
	Parquet   ParquetOptions `json:",omitzero"`

	// NoHeader makes a CSV file's first record data.
	NoHeader bool `json:",omitempty"`
	// TitleLines stand above a CSV file's first record.
	TitleLines int `json:",omitempty"`
	// CSVSeparator is found from the first record unless set.
	CSVSeparator string `json:",omitempty"`
	// Listing is set where a CSV file is only printed, so that it stays one: with its
	// header once, and its records of several lines.
	Listing bool `json:",omitempty"`
	// WholeRows is set where a CSV record of several lines stays one without a mapper.
	WholeRows bool `json:",omitempty"`
	// Fields are those that a step takes from a CSV record that no mapper has read.
	Fields Fields `json:",omitzero"`

	// Columns is set where the inputs are CSV whose columns the step picks, with no mapper in between.
	Columns fields.Spec `json:",omitzero"`
	// Header is then that of the first file, which the others are made to match. The plan sets
	// it, unless all inputs are pipes, empty, or the parts of an earlier step.
	Header fields.Header `json:",omitzero"`

	// Offsets is set if scripts see the offsets of records. A bzip2 file is then not split, since a
	// later split cannot know them.
	Offsets bool `json:",omitempty"`
	// NameSeparator, if set, puts the path of a record's file before it, and stands between the two.
	NameSeparator string `json:",omitempty"`

	// Verbatim text is a step's own output: CRs and byte-order marks are data.
	Verbatim bool `json:",omitempty"`
	// ByName trusts a file's suffix alone, and never looks at its content.
	ByName bool `json:",omitempty"`
	// LoneCR makes a CR end a line, too.
	LoneCR bool `json:",omitempty"`
	// DropFrom, if set, leaves out records that take this many bytes or more with their terminator.
	DropFrom int `json:",omitempty"`
	// AsText turns both halves of a SequenceFile's records into Text.
	AsText bool `json:",omitempty"`
	// RecordIsKey makes an XML record a key with an empty value.
	RecordIsKey bool `json:",omitempty"`
	// MarksAreRegexps makes Begin and End regular expressions, which don't match in CDATA.
	MarksAreRegexps bool `json:",omitempty"`
	// DropUnclosed leaves out an XML record without an end, instead of failing.
	DropUnclosed bool `json:",omitempty"`
}

// Fields are the first Count of a line that is cut at every Separator, quoted or not.
type Fields struct {
	Separator string
	Count     int
}

// Check refuses options that make no sense together. Whether the options for CSV
// apply to anything depends on the inputs, and is left to the plan.
func (o Options) Check() error {
	chosen := kindNamed(o.Format)
	_, knownCodec := codec.Named(cmp.Or(o.Codec, "none"))
	switch {
	case chosen == nil:
		return fmt.Errorf("--input-format %q is unknown; choose one of %s", o.Format, strings.Join(Names(), ", "))
	case !knownCodec:
		return fmt.Errorf("--input-codec %q is unknown; choose one of %s, none", o.Codec, strings.Join(codec.Names(), ", "))
	case o.Delimiter != "" && (chosen.takesDelimiter == nil || !chosen.takesDelimiter(o.Delimiter)):
		return fmt.Errorf("--record-delimiter does not apply to --input-format %s; leave it out", o.Format)
	case max(len(o.Delimiter), len(o.Begin), len(o.End)) > MaxDelimiter:
		return fmt.Errorf("--record-delimiter, --xml-begin and --xml-end can be at most %s long", text.Size(MaxDelimiter))
	}
	for _, k := range kinds {
		if k.check == nil {
			continue
		}
		if err := k.check(o, k.name == chosen.name); err != nil {
			return err
		}
	}
	return nil
}
