package format

import (
	"cmp"
	"io"
	"iter"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
)

// The formats.
const (
	Text    = "text"
	KV      = "kv"
	SeqFile = "seqfile"
	XML     = "xml"
	Fixed   = "fixed"
	CSV     = "csv"
	Parquet = "parquet"

	JSONArray = "json-array"
	Bytes     = "bytes"
	Path      = "path"
)

// A kind is one row of the table of formats. It says all that the rest of mrstream knows of a
// format. Only name, read, and either frame or cuts are required.
type kind struct {
	name string
	// check refuses options that the format needs and lacks or, if it is not the chosen one, that are its alone.
	check func(o Options, chosen bool) error
	// takesDelimiter reports whether --record-delimiter may have that value.
	takesDelimiter func(delimiter string) bool

	// recognize tells the format by a file's first decoded bytes. Its title names it in messages.
	recognize func(head []byte) bool
	title     string
	// anyBytes is set if its records can look like anything, such as a compressed file.
	anyBytes bool
	// compressesItself is set if a suffix says nothing of its codec. Its memory returns what
	// reading an uncompressed file takes, given the file from its start.
	compressesItself bool
	memory           func(top io.Reader) (int64, error)

	// sequential reports whether a file's records can be found only from its start.
	sequential func(r Reader, file File) bool
	// header returns what each task's mapper reads first. Only files with the same one share a task.
	header func(r Reader, file File) (string, error)
	// suspect looks at the tops of a few of a job's files, or at all of them, and returns a
	// warning if the options seem not to suit them.
	suspect func(r Reader, few []File, all bool) string

	// read writes the records that a span owns.
	read func(r Reader, split Split, in *span, out *record.Writer) (Stats, error)
	// frame prepares to cut a whole file. It moves in past any header, and notes that in split.
	frame func(r Reader, split *Split, in *span) (framer, error)
	// cuts returns a file's splits, for a format that is never cut as it streams.
	cuts func(r Reader, file File, size int64) ([]Split, error)
	// framesBlocks is set if what frame finds may be many records, which it cannot count.
	framesBlocks bool
	// hasLines is set where a record's place is better told by line than by byte.
	hasLines bool
	// hasRows is set where a record's offset is its index in the file.
	hasRows bool
	// escapes is set if a record's line breaks and backslashes reach a mapper as \n and \\.
	escapes bool
	// ownLimit is set if the format, and not the Cutter, holds records to --max-record.
	ownLimit bool
	// whole is set if a file is one record, and unread if mrstream does not even open it.
	whole, unread bool
}

// kinds is filled in by init, since its functions refer to it.
var kinds []kind

func init() {
	anyDelimiter := func(string) bool { return true }
	ifCompressed := func(_ Reader, file File) bool { return file.Codec != "" }
	kinds = []kind{
		{
			name: Text, read: readTextFile, frame: frameTextFile, hasLines: true, takesDelimiter: anyDelimiter,
			check: checkMultiline, suspect: suspectMultiline, header: textHeader, sequential: textIsSequential,
		},
		{name: KV, read: readKV, frame: frameText, hasLines: true, takesDelimiter: anyDelimiter},
		{
			name: SeqFile, read: readSeqFile, frame: frameSeqFile, framesBlocks: true, escapes: true, sequential: ifCompressed,
			recognize: seqfile.Recognize, title: "a SequenceFile", compressesItself: true, memory: seqFileMemory,
		},
		{
			name: XML, read: readXML, frame: frameXML, hasLines: true, escapes: true, check: checkXML, suspect: suspectXML,
			sequential: func(r Reader, file File) bool { return !r.endMarkIsSure(file) },
		},
		{name: Fixed, read: readFixed, frame: frameFixed, escapes: true, anyBytes: true, sequential: ifCompressed, check: checkFixed},
		{
			name: CSV, read: readCSV, frame: frameCSV, hasLines: true, check: checkCSV, suspect: suspectCSV, header: csvHeader,
			takesDelimiter: func(delimiter string) bool { return delimiter == "\r" },
			sequential:     func(Reader, File) bool { return true },
		},
		parquetKind(), jsonArrayKind(), bytesKind(), pathKind(),
	}
}

// kindNamed returns text for no name, and nil for an unknown one.
func kindNamed(name string) *kind {
	for i := range kinds {
		if kinds[i].name == cmp.Or(name, Text) {
			return &kinds[i]
		}
	}
	return nil
}

func (f File) kind() *kind { return kindNamed(f.Format) }

// Names lists the formats.
func Names() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// Escapes reports whether a file's records reach a mapper with their line breaks and backslashes escaped.
func (o Options) Escapes(file File) bool {
	return o.Delimiter != "" || kindNamed(cmp.Or(file.Format, o.Format)).escapes
}

// SharedHeader returns what files must have in common to share a task, if their format has a header.
func (r Reader) SharedHeader(file File) (header string, has bool, err error) {
	if file.kind().header == nil || file.Format == Text && r.Multiline.Header == "" {
		return "", false, nil
	}
	header, err = file.kind().header(r, file)
	return header, true, err
}

// HasOwnCuts reports whether a file's format says where its splits start.
func (f File) HasOwnCuts() bool { return f.kind().cuts != nil }

// Cuts returns the splits of a file that HasOwnCuts.
func (r Reader) Cuts(file File, size int64) ([]Split, error) {
	splits, err := file.kind().cuts(r, file, size)
	return splits, inputError(file, err)
}

// Suspect returns warnings about options that seem not to suit a job's files. It looks at only a
// few, and only where decoding is cheap, so that it does not hold up the job.
func (r Reader) Suspect(files iter.Seq[File]) (warnings []string) {
	const mostFiles, mostMemory = 8, 16 << 20
	for _, k := range kinds {
		if k.suspect == nil {
			continue
		}
		var few []File
		all := true
		for file := range files {
			if file.Format == k.name && !file.Pipe && file.Memory <= mostMemory && len(few) < mostFiles {
				few = append(few, file)
			} else {
				all = false
			}
		}
		if len(few) == 0 {
			continue
		}
		if warning := k.suspect(r, few, all); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// Settle completes the description of an uncompressed file whose format is known without probing it.
func (o Options) Settle(file File) File {
	Reader{Options: o}.settleFormat(&file)
	return file
}
