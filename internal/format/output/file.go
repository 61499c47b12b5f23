package output

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A joining says how one file of a format is made of blocks that tasks have encoded side by side.
// Without one, a single task writes the whole file.
type joining struct {
	// blockSize returns the bytes of plain records in each block, or 0 for one block. It shapes
	// the file, so it must not depend on the machine.
	blockSize func(spec Spec, c *codec.Codec) int64
	// join writes the file. It gets two blocks or more, each as newEncoder wrote it.
	join func(spec Spec, files stores.Set, blocks []Block, out io.Writer) error
}

// A Block is a local file with a piece of an output file.
type Block struct {
	Path string
	Size int64
}

var textJoining = joining{blockSize: textBlockSize, join: concatenate}

func textBlockSize(_ Spec, c *codec.Codec) int64 {
	if c != nil && c.Name == "deflate" {
		return 0 // Most readers of zlib stop after the first stream, without a word.
	}
	return 4 << 20
}

func concatenate(_ Spec, files stores.Set, blocks []Block, out io.Writer) error {
	for _, block := range blocks {
		counted := &countingWriter{Writer: out}
		if err := files.CopyTo(counted, block.Path); err != nil {
			return err
		}
		if counted.bytes != block.Size {
			return fmt.Errorf("%s is not as its task left it; run the job again with --resume", block.Path)
		}
	}
	return nil
}

type countingWriter struct {
	io.Writer
	bytes int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.bytes += int64(n)
	return n, err
}

// BlockBytes returns how many bytes of records go into each block of an output file.
func (s Spec) BlockBytes() int64 {
	blockSize := s.kind().joining.blockSize
	if blockSize == nil {
		return math.MaxInt64
	}
	return cmp.Or(blockSize(s, s.codec()), math.MaxInt64)
}

// JoinsDrafts reports whether the output is a file of which the drafts are the blocks already.
func (s Spec) JoinsDrafts() bool { return s.OneFile && s.Container() == "" && s.codec() == nil }

// Join writes an output file.
func (s Spec) Join(files stores.Set, blocks []Block, out io.Writer) error {
	if len(blocks) < 2 {
		return concatenate(s, files, blocks, out)
	}
	return s.kind().joining.join(s, files, blocks, out)
}

// ForFile returns the format and the codec of an output file with that name, given those that the
// user has named, if any.
func ForFile(name, format, codecName string) (string, string, error) {
	suffix := strings.ToLower(path.Ext(name))
	for _, k := range kinds {
		if k.fileSuffix != "" && k.fileSuffix == suffix {
			if cmp.Or(format, k.name) != k.name {
				return "", "", fmt.Errorf("%s means %s, but --output-format is %s; leave that out, or choose another name", suffix, k.name, format)
			}
			return k.name, codecName, nil
		}
	}
	given, _ := codec.Named(codecName)
	named, isText := codecWithSuffix(suffix), Spec{Format: format}.Container() == ""
	switch {
	case named == nil && (codec.IsSuffix(suffix) || strings.Contains(unwritten, suffix+" ") && suffix != ""):
		return "", "", fmt.Errorf("mrstream cannot write %s files; for compressed text, end the name in .gz, .zst, .bz2, .xz or .lz4", suffix)
	case named == nil && isText && given != nil && given.Suffix != "" && !given.HasSignature():
		return "", "", fmt.Errorf("%s is known only by its suffix, so end the name in %s", codecName, given.Suffix)
	case named == nil:
		return format, codecName, nil
	case strings.HasSuffix(strings.ToLower(name), ".parquet"+suffix):
		return "", "", fmt.Errorf("a Parquet file has its codec inside; leave out %s, and give --compress", suffix)
	case !isText:
		return "", "", fmt.Errorf("%s means compressed text, and %s has its codec inside; choose another name, and give --compress", suffix, format)
	case codecName == "":
		return format, named.Name, nil
	case codecName == "none" || given != nil && given.Suffix != suffix:
		return "", "", fmt.Errorf("%s means %s, but --compress is %s; leave that out, or choose another name", suffix, named.Name, codecName)
	}
	return format, codecName, nil
}

// unwritten has suffixes that other tools would take for a promise which plain text does not keep.
const unwritten = ".7z .avro .bgz .br .bz .bzip2 .gzip .lzo .orc .tgz .xlsx .z .zip .zstd "

func codecWithSuffix(suffix string) *codec.Codec {
	for _, name := range codec.WritableNames() {
		if c, _ := codec.Named(name); c.Suffix == suffix {
			return c
		}
	}
	return nil
}
