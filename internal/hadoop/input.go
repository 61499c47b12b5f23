package hadoop

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf16"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// An inputFormat is what one of Hadoop's classes does.
type inputFormat struct {
	format                  string
	asText, byLines, packed bool
	// takesReader formats give way to -inputreader.
	takesReader bool
}

var (
	textInput     = inputFormat{format: format.Text}
	keyValueInput = inputFormat{format: format.KV, takesReader: true}
)

var inputFormats = map[string]inputFormat{
	mapredPackage + "TextInputFormat":               textInput,
	mapredPackage + "KeyValueTextInputFormat":       keyValueInput,
	mapredPackage + "SequenceFileInputFormat":       {format: format.SeqFile, takesReader: true},
	mapredPackage + "SequenceFileAsTextInputFormat": {format: format.SeqFile, asText: true},
	mapredPackage + "FixedLengthInputFormat":        {format: format.Fixed},
	libPackage + "NLineInputFormat":                 {format: format.Text, byLines: true},
	libPackage + "CombineTextInputFormat":           {format: format.Text, packed: true},
	libPackage + "CombineSequenceFileInputFormat":   {format: format.SeqFile, packed: true},
	streamingPackage + "StreamInputFormat":          keyValueInput,
}

var recordReaders = map[string]inputFormat{
	"StreamXmlRecordReader":                    {format: format.XML},
	streamingPackage + "StreamXmlRecordReader": {format: format.XML},
}

func (b *builder) inputFormat() inputFormat {
	class, hasReader := b.args.value("inputformat"), b.args.has("inputreader")
	switch class {
	case "TextInputFormat", "KeyValueTextInputFormat", "SequenceFileInputFormat", "SequenceFileAsTextInputFormat":
		class = mapredPackage + class
	case "StreamInputFormat":
		class = streamingPackage + class
	case "":
		class = mapredPackage + "TextInputFormat"
		if hasReader {
			class = streamingPackage + "StreamInputFormat"
		}
	}
	in := choose(b, "-inputformat", class, inputFormats)
	if hasReader && in.takesReader || class == streamingPackage+"StreamInputFormat" && b.isSet(readerClass) {
		return choose(b, "-inputreader", b.text(readerClass), recordReaders)
	}
	if hasReader {
		b.warnf("-inputreader is ignored beside -inputformat %s, as in Hadoop; leave out -inputformat", class)
	}
	return in
}

func (b *builder) inputOptions(in inputFormat, files []string) format.Options {
	o := format.Options{Format: in.format, ByName: true, AsText: in.asText}
	if in.format == format.Text && !in.byLines {
		o.Delimiter = b.text(recordDelimiter)
	} else if b.isSet(recordDelimiter) {
		b.warnf("%s is ignored, as in Hadoop: only TextInputFormat and CombineTextInputFormat read it", recordDelimiter)
	}
	switch in.format {
	case format.KV:
		// Hadoop keeps only the low byte of the first character.
		firstUnit := utf16.Encode([]rune(b.text(inputSeparator)))[0]
		o.KeySeparator = string([]byte{byte(firstUnit)})
		fallthrough
	case format.Text:
		o.LoneCR = o.Delimiter == ""
		if b.isSet(maxLineLength) {
			o.DropFrom = max(b.integer(maxLineLength, math.MinInt32), 1)
		}
	case format.Fixed:
		o.Length = b.integer(recordLength, 1)
	case format.XML:
		o.Begin, o.End, o.MarksAreRegexps = b.text(readerBegin), b.text(readerEnd), b.enabled(readerRegexps)
		o.Codec, o.RecordIsKey, o.DropUnclosed = "none", true, true
		if o.Begin == "" || o.End == "" {
			b.failf("-inputreader needs the marks of a record, as in 'StreamXmlRecordReader,begin=<page>,end=</page>'")
		}
		if i := slices.IndexFunc(files, func(path string) bool { return codec.HadoopBySuffix(path) != nil }); i >= 0 {
			b.warnf("StreamXmlRecordReader does not decompress, so it will find no records in %s; decompress it first", files[i])
		}
	}
	return o
}

// splitting has the arithmetic of Hadoop's old API, which is the one that streaming uses.
func (b *builder) splitting(in inputFormat, total int64) plan.Splitting {
	size := func(p *property) int64 { return b.number(p, math.MinInt64, math.MaxInt64) }
	if in.packed {
		const everything = 1 << 60
		most := size(maxSplit)
		if most <= 0 || most > everything {
			most = everything
		}
		return plan.Splitting{Upfront: true, Pack: true, Size: most}
	}
	if b.isSet(maxSplit) {
		b.warnf("%s is ignored, as in Hadoop Streaming; for smaller splits raise %s or lower %s", maxSplit, mapCount, blockSize)
	}
	if in.byLines {
		return plan.Splitting{Upfront: true, Lines: int64(b.integer(linesPerMap, 1))}
	}
	least := max(size(minSplit), 1)
	if in.format == format.SeqFile {
		least = max(least, seqfile.MinSplitSize)
	}
	goal := total / int64(max(b.integer(mapCount, 0), 1))
	return plan.Splitting{Upfront: true, Size: max(least, min(goal, size(blockSize))), Goal: max(goal, 1), Least: least}
}

// inputTypes returns each kind of pair that the input holds.
func (b *builder) inputTypes(in inputFormat, inputs listing) (all []types) {
	switch {
	case inputs.bytes == 0:
		return nil
	case in.format == format.Text:
		return []types{{writable.Long, writable.Text}}
	case in.format == format.Fixed:
		return []types{{writable.Long, writable.Bytes}}
	case in.format != format.SeqFile:
		return []types{textTypes}
	}
	for _, path := range inputs.files {
		header, err := seqfile.ReadHeader(bytes.NewReader(readHead(b.store, path)))
		if err != nil {
			continue // The job will say what is wrong with it.
		}
		stored := types{b.writableClass("the keys of "+path, header.KeyClass), b.writableClass("the values of "+path, header.ValueClass)}
		if in.asText {
			stored = textTypes
		}
		if !slices.Contains(all, stored) {
			all = append(all, stored)
		}
	}
	return all
}

const headSize = 16 << 10

// readHead returns a regular file's first bytes, enough for a SequenceFile's header
// without much metadata. It leaves it to the real read to say what is wrong with the file.
func readHead(files stores.Set, path string) []byte {
	if stores.TraitsOf(path).OnThisMachine && !isFile(path) {
		return nil // Reading a pipe would use it up.
	}
	file, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, headSize)
	file.Expect(0, headSize)
	n, _ := file.ReadAt(head, 0)
	return head[:n]
}
