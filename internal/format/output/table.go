package output

import (
	"cmp"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
)

// The output formats. An empty name means Text.
const (
	Text    = "text"
	SeqFile = "seqfile"
	Parquet = "parquet"
	Null    = "null"
)

// A kind is one row of the table of output formats. It says all that the rest of mrstream knows of a format.
type kind struct {
	name string
	// newEncoder returns what writes one part. It is nil for a format that writes none.
	newEncoder func(spec Spec, c *codec.Codec, task Task, file io.Writer) (target, error)
	// memory returns what an encoder holds, with a codec or nil.
	memory func(spec Spec, c *codec.Codec) int64
	// check, if set, refuses settings that the format cannot take.
	check func(spec Spec, c *codec.Codec) error
	// codecs, if set, has the codec that the format uses in place of one that the user names.
	codecs map[string]string
	// container is set if a part has a structure of its own, with any codec inside it. Such a part
	// has no codec's suffix, takes whole records, which may not fit it, and cannot follow another.
	container string // its title, for messages
	// fileSuffix, if set, ends each part's name, and chooses the format for an output file whose name ends in it.
	fileSuffix string
	// joining, if set, lets several tasks encode one output file.
	joining joining
}

var kinds = []kind{
	{name: Text, newEncoder: newTextEncoder, memory: textMemory, check: checkText, joining: textJoining},
	{
		name: SeqFile, newEncoder: newSeqEncoder, memory: seqMemory, check: checkSeqFile, container: "SequenceFiles",
		codecs: map[string]string{"lz4": "hadoop-lz4"}, // the only LZ4 that a SequenceFile can name
	},
	parquetKind,
	{name: Null},
}

// kind returns the zero kind for an unknown format.
func (s Spec) kind() kind {
	for _, k := range kinds {
		if k.name == cmp.Or(s.Format, Text) {
			return k
		}
	}
	return kind{}
}

// Names lists the output formats.
func Names() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// Container returns what the format's parts are called if they have a structure of their own, or "".
func (s Spec) Container() string { return s.kind().container }
