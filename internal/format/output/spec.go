// Package output writes what a step's last script prints as parts, in one of the output formats.
package output

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/shuffle/order"
)

// The output formats. An empty name means Text.
const (
	Text    = "text"
	SeqFile = "seqfile"
	Null    = "null"
)

// Names lists the output formats.
func Names() []string { return []string{Text, SeqFile, Null} }

// A Spec says how parts are written.
type Spec struct {
	Format string
	Codec  string `json:",omitempty"`
	// Separator goes between the key and the value of a pair that is written as text,
	// and is where a line is cut into fields. Empty means a tab for lines.
	Separator string `json:",omitempty"`
	// OneLine writes a pair's line breaks and backslashes as \n and \\ in text.
	OneLine bool `json:",omitempty"`
	// Lazy leaves out a part without records.
	Lazy bool `json:",omitempty"`
	// RouteBy, if set, is the field whose value names the folder of each line. It needs a text wire.
	RouteBy int `json:",omitempty"`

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

// Check reports settings that are unknown or don't go together.
func (s Spec) Check() error {
	c := s.codec()
	switch {
	case !slices.Contains(Names(), cmp.Or(s.Format, Text)):
		return fmt.Errorf("--output-format %q is unknown; the formats are %s", s.Format, strings.Join(Names(), ", "))
	case !slices.Contains(append(codec.WritableNames(), "none", ""), s.Codec):
		return fmt.Errorf("--compress %q is not a codec that can be written; those are %s", s.Codec, strings.Join(codec.WritableNames(), ", "))
	case s.Format == SeqFile && c != nil && c.HadoopClass() == "":
		return fmt.Errorf("--output-format seqfile cannot take --compress %s, since Hadoop has no such codec; try zstd, gzip or bzip2", s.Codec)
	case cmp.Or(s.Format, Text) == Text && s.KeyClass+s.ValueClass != "" && !s.StrictClasses:
		return errors.New("--output-types needs --output-format seqfile")
	case s.RouteBy < 0 || s.RouteBy > order.MaxField:
		return fmt.Errorf("--route-by %d names no field; fields count from 1 to %d", s.RouteBy, order.MaxField)
	}
	return nil
}

func (s Spec) codec() *codec.Codec {
	name := cmp.Or(s.Codec, "none")
	if s.Format == SeqFile && name == "lz4" {
		name = "hadoop-lz4" // the only LZ4 that a SequenceFile can name
	}
	c, _ := codec.Named(name)
	return c
}

// Suffix returns what follows a part's number in its name.
func (s Spec) Suffix() string {
	if c := s.codec(); c != nil && cmp.Or(s.Format, Text) == Text {
		return c.Suffix
	}
	return ""
}

// Memory returns what writing the output of one task holds.
func (s Spec) Memory() (bytes int64) {
	switch c := s.codec(); {
	case s.Format == Null:
		return 0
	case s.Format == SeqFile:
		bytes = s.seqOptions(c).Memory()
	case c != nil:
		bytes = c.WriteMemory()
	}
	if s.RouteBy > 0 {
		bytes += leastRouteArena
	}
	return bytes
}
