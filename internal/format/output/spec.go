// Package output writes what a step's last script prints as parts, in one of the output formats.
package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A Spec says how parts are written.
type Spec struct {
	Format string
	Codec  string `json:",omitempty"`
	// Level is the codec's, in digits. Empty means its default.
	Level string `json:",omitempty"`
	// NameSuffix is the user's, which goes before the codec's.
	NameSuffix string `json:",omitempty"`
	// Separator goes between the key and the value of a pair that is written as text,
	// and is where a line is cut into fields. Empty means a tab for lines.
	Separator string `json:",omitempty"`
	// OneLine writes a pair's line breaks and backslashes as \n and \\ in text.
	OneLine bool `json:",omitempty"`
	// Lazy leaves out a part without records.
	Lazy bool `json:",omitempty"`
	// Fields says how lines are cut, if they are. Its one field, if it has one, names each record's
	// folder. Without one, CSV is only passed on. It needs a text wire.
	Fields fields.Spec `json:",omitzero"`
	// Joined is set if the parts follow one another on stdout.
	Joined bool `json:",omitempty"`
	// Header says which lines are no records, and start each file once.
	Header HeaderRule `json:",omitzero"`

	// OneFile makes one file of all the records, and PartSize parts of that many plain bytes. For
	// either, the last step writes drafts, which are cut between the records that Grouping finds.
	OneFile  bool     `json:",omitempty"`
	PartSize int64    `json:",omitempty"`
	IsDraft  bool     `json:",omitempty"`
	Grouping Grouping `json:",omitzero"`

	Table Table `json:",omitzero"`

	// KeyClass and ValueClass are the Java names of a SequenceFile's classes. An empty
	// one is the class that the script's wire carries.
	KeyClass, ValueClass string `json:",omitempty"`
	// StrictClasses fails a pair of other classes, instead of converting it.
	StrictClasses bool `json:",omitempty"`
	// Unescape reads \n and \\ in the lines that become a SequenceFile's text.
	Unescape bool `json:",omitempty"`
	// BlockCompress applies a SequenceFile's codec, if it has one, to blocks of
	// BlockSize plain bytes instead of each value. A BlockSize of 0 is Hadoop's default.
	BlockCompress bool `json:",omitempty"`
	BlockSize     int  `json:",omitempty"`
}

// Routes reports whether records go to folders by the value of a field.
func (s Spec) Routes() bool { return s.Fields.Refs != nil }

// Check reports settings that are unknown or don't go together.
func (s Spec) Check() error {
	if err := s.checkSuffix(); err != nil {
		return err
	}
	switch k := s.kind(); {
	case k.name == "":
		return fmt.Errorf("--output-format %q is unknown; the formats are %s", s.Format, strings.Join(Names(), ", "))
	case !slices.Contains(append(codec.WritableNames(), "none", ""), s.Codec):
		return fmt.Errorf("--compress %q is not a codec that can be written; those are %s", s.Codec, strings.Join(codec.WritableNames(), ", "))
	case s.Routes() && s.Fields.Refs[0].Number > fields.MaxNumber:
		return fmt.Errorf("--route-by %s names no field; fields count from 1 to %d", s.Fields.Refs[0], fields.MaxNumber)
	case k.check != nil:
		return k.check(s, s.codec())
	}
	return nil
}

// SetCodec takes the value of --compress: a codec's name, and perhaps a colon and a level.
// It is for Check to refuse an unknown name.
func (s *Spec) SetCodec(value string) error {
	name, level, hasLevel := strings.Cut(value, ":")
	if name != "none" {
		s.Codec, s.Level = name, level
	}
	c, known := codec.Named(cmp.Or(name, "none"))
	switch {
	case !hasLevel || !known:
		return nil
	case c == nil || level == "":
		return fmt.Errorf("--compress %s: give a codec, or a codec and its level, as in zstd:19", value)
	}
	if _, err := c.AtLevel(level); err != nil {
		return fmt.Errorf("--compress %s: %w", value, err)
	}
	return nil
}

func (s Spec) codec() *codec.Codec {
	c, _ := codec.Named(cmp.Or(s.kind().codecs[s.Codec], s.Codec, "none"))
	if c != nil {
		c, _ = c.AtLevel(s.Level) // SetCodec has tried it.
	}
	return c
}

// Suffix returns what follows a part's number in its name.
func (s Spec) Suffix() string {
	if c := s.codec(); c != nil && s.Container() == "" {
		return s.NameSuffix + c.Suffix
	}
	return strings.TrimSuffix(s.NameSuffix, s.kind().fileSuffix) + s.kind().fileSuffix
}

// Memory returns what writing the output of one task holds.
func (s Spec) Memory() int64 {
	if s.kind().newEncoder == nil {
		return 0
	}
	bytes := s.kind().memory(s, s.codec())
	if s.Routes() {
		bytes += leastRouteArena
	}
	return bytes
}
