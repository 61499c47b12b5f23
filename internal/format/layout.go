package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
)

// A Layout is a well-known kind of text whose lines cannot all stand alone.
type Layout string

// The layouts that are cut between their records, as both name and content show them.
const (
	FASTQ Layout = "fastq"
	FASTA Layout = "fasta"
)

// The layouts that are cut at any line end, unless a flag says otherwise.
const (
	unnamedFASTQ Layout = "unnamed-fastq"
	unnamedFASTA Layout = "unnamed-fasta"
	vcf          Layout = "vcf"
	sam          Layout = "sam"
	warc         Layout = "warc"
	oneArray     Layout = "json-array"
)

// KeepsRecords reports whether the layout is cut only between its records.
func (l Layout) KeepsRecords() bool { return l == FASTQ || l == FASTA }

// Advice names a layout, the harm of cutting it at any line end, and the flag by which a job
// goes by its records. There is no harm if the layout keeps its records.
type Advice struct{ What, Harm, Flag string }

const (
	losesHeader = "only the first gets its header"
	cutsRecords = "a record may be cut in two"
)

var advice = map[Layout]Advice{
	FASTQ:        {"FASTQ", "", "--record-lines 4"},
	FASTA:        {"FASTA", "", "--record-start '^>'"},
	unnamedFASTQ: {"FASTQ", cutsRecords, "--record-lines 4"},
	unnamedFASTA: {"FASTA", cutsRecords, "--record-start '^>'"},
	vcf:          {"VCF", losesHeader, "--header-match '^#'"},
	sam:          {"SAM", losesHeader, "--header-match '^@'"},
	warc:         {"WARC", cutsRecords, `--record-start '^WARC/\d+\.\d+$'`},
	oneArray:     {"one JSON array", "its elements are not divided among them", "--input-format json-array"},
}

// Advice returns what to tell the user of a file in this layout.
func (l Layout) Advice() Advice { return advice[l] }

// innerSuffix returns a name's suffix in lower case, less that of any codec.
func innerSuffix(name string) string {
	name = strings.ToLower(name)
	if suffix := path.Ext(name); codec.IsSuffix(suffix) || suffix == ".bgz" {
		name = strings.TrimSuffix(name, suffix)
	}
	return path.Ext(name)
}

// NamedLayout returns the layout that a file is cut by if its content agrees with its name.
func NamedLayout(name string) Layout {
	switch innerSuffix(name) {
	case ".fastq", ".fq":
		return FASTQ
	case ".fasta", ".fa", ".fna", ".faa":
		return FASTA
	}
	return ""
}

// identifyLayout looks at the start of a file's decoded bytes, if the user has left open how to cut it.
func (r Reader) identifyLayout(file *File, in *span, head []byte) (err error) {
	if r.Format != "" || r.ByName || r.Delimiter != "" || file.Format != Text {
		return nil
	}
	if file.Pipe && (NamedLayout(file.Path) != "" || startsWith(head, '@') || startsWith(head, '>')) {
		// Neither the cuts nor the note may depend on how much had arrived.
		if head, err = in.peek(false); err != nil {
			return err
		}
	}
	head = bytes.TrimPrefix(head, []byte(record.ByteOrderMark))
	switch layout := layoutOf(file.Path, head); {
	case layout.Advice().Harm == losesHeader && r.Multiline.Header != "":
	case layout.Advice().Harm != losesHeader && r.Multiline.HasRecords():
	default:
		file.Layout = layout
		file.Sequential = file.Sequential || layout == FASTQ && isWrapped(head)
	}
	r.settleFormat(file)
	return nil
}

// Each pattern has one ^ for all its choices. Otherwise it is tried at every byte of every file's head.
var (
	samTop  = regexp.MustCompile(`^@((HD|SQ|RG|PG)\t[A-Z][A-Z]:|CO\t)`)
	warcTop = regexp.MustCompile(`^WARC/\d+\.\d+\r?\n`)
)

func layoutOf(name string, head []byte) Layout {
	switch named := NamedLayout(name); {
	case named == FASTQ && fastqTop.Match(head), named == FASTA && fastaTop.Match(head):
		return named
	case bytes.HasPrefix(head, []byte("##fileformat=VCF")):
		return vcf
	case samTop.Match(head):
		return sam
	case warcTop.Match(head):
		return warc
	case startsOneArray(name, head):
		return oneArray
	case !sureSequence.Match(head):
		return ""
	case fastqTop.Match(head) && !isWrapped(head):
		return unnamedFASTQ
	case fastaTop.Match(head):
		return unnamedFASTA
	}
	return ""
}

// startsOneArray tells a JSON array from a log whose lines start with [, and from an array on each line.
func startsOneArray(name string, head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n")
	if !startsWith(head, '[') {
		return false
	}
	var array json.RawMessage
	err := json.NewDecoder(bytes.NewReader(head)).Decode(&array)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		array, err = head, nil
	}
	isAll := len(bytes.TrimSpace(head[len(array):])) == 0
	return err == nil && isAll && (bytes.IndexByte(array, '\n') >= 0 || innerSuffix(name) == ".json")
}
