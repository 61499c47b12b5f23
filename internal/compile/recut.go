package compile

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// Destination returns the output's folder or file, or "" if the results go to stdout.
func (j Job) Destination() string { return cmp.Or(j.Output, j.OutputFile) }

// validateRecut refuses an --output-file or a --part-size that cannot work.
func (j Job) validateRecut() error {
	_, key := store.Split(j.OutputFile)
	switch {
	case j.PartSize < 0:
		return errors.New("--part-size cannot be negative")
	case j.PartSize > 0 && j.Output == "":
		return errors.New("--part-size makes several files, so it needs -o")
	case j.OutputFormat == output.Null && (j.PartSize > 0 || j.OutputFile != ""):
		return errors.New("--output-format null writes nothing; leave out --output-file and --part-size")
	case j.OutputFile == "":
		return nil
	case j.Output != "":
		return errors.New("-o writes a folder and --output-file one file; give only one")
	case j.OutputFile == "-" || j.OutputFile == "/dev/stdout":
		return errors.New("--output-file names a file; to print the results, leave it out")
	case strings.HasSuffix(j.OutputFile, "/") || key == "" && !stores.TraitsOf(j.OutputFile).OnThisMachine:
		return fmt.Errorf("--output-file %s names a folder; add the file's name, or use -o", j.OutputFile)
	}
	return nil
}

// withFileFormat returns the job with the format and the codec that the name of its output file stands for.
func (j Job) withFileFormat() (Job, error) {
	if j.OutputFile == "" {
		return j, nil
	}
	name, level, hasLevel := strings.Cut(j.Compress, ":")
	var err error
	j.OutputFormat, j.Compress, err = output.ForFile(j.OutputFile, j.OutputFormat, name)
	if err != nil {
		return j, fmt.Errorf("--output-file %s: %w", j.OutputFile, err)
	}
	if hasLevel {
		j.Compress += ":" + level
	}
	return j, nil
}

// compileRecut sets what the last step's output needs to become one file, or parts of a given size.
func (j Job) compileRecut(spec *output.Spec, last *parsedStep) {
	spec.OneFile, spec.PartSize = j.OutputFile != "", j.PartSize
	if !spec.Recuts() {
		return
	}
	// Such parts each have a header without being asked, and it is no record.
	namedCSV := last.writes(fields.CSV, spec)
	if namedCSV {
		spec.Header = output.HeaderRule{Keep: true}
	}
	switch {
	case !namedCSV && (j.RecordStart != "" || j.RecordLines > 0):
		spec.Grouping = output.Grouping{Start: j.RecordStart, Lines: j.RecordLines}
	case last.written() == fields.JSON:
	case !namedCSV && format.NamedLayout(j.Suffix) != "":
		spec.Grouping.Layout = string(format.NamedLayout(j.Suffix))
	default:
		spec.Grouping.CSV = spec.Header == output.HeaderRule{Keep: true} || j.involvesCSV() || strings.EqualFold(path.Ext(j.Suffix), ".csv")
	}
}

// involvesCSV reports whether the job reads CSV or names a column, so that its scripts may well print rows.
func (j Job) involvesCSV() bool {
	namesColumn := func(step Step) bool {
		p, err := step.parse()
		return err == nil && slices.ContainsFunc(p.refs(), func(ref *fields.Ref) bool { return ref.Name != "" })
	}
	return j.readsCSV() || j.Rows == "csv" || slices.ContainsFunc(j.steps(), namesColumn)
}

// fileSuffixes are those, beside the codecs', that mark a name as a file's.
var fileSuffixes = []string{".csv", ".fa", ".fasta", ".fastq", ".fq", ".json", ".jsonl", ".log", ".ndjson", ".parquet", ".sam", ".seq", ".tsv", ".txt", ".vcf", ".xml"}

// notes returns what the user should hear before the job starts.
func (j Job) notes() []string {
	suffix := strings.ToLower(path.Ext(j.Output))
	if !slices.Contains(fileSuffixes, suffix) && !codec.IsSuffix(suffix) || j.PartSize > 0 || j.RouteBy != 0 || j.RouteByField != "" {
		return nil
	}
	return []string{fmt.Sprintf("-o makes %s a folder of parts; for one file, give --output-file %s", j.Output, text.ShellWord(j.Output))}
}
