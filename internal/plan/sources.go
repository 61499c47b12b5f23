package plan

import (
	"fmt"
	"math/bits"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/text"
)

// A Source is the input of one map task, or else a whole file that is cut into the
// chunks of many as it streams.
type Source struct {
	Splits []format.Split
	// ChunkSize is set for a source that is cut as it streams.
	ChunkSize int64 `json:",omitempty"`
	Mapper    int   `json:",omitempty"`
}

// IsStream reports whether the source's tasks become known only as it is read.
func (s Source) IsStream() bool { return s.ChunkSize > 0 }

// Open starts to cut a stream.
func (s Source) Open(reader format.Reader) (*format.Cutter, error) {
	return reader.NewCutter(s.File(), s.ChunkSize)
}

// File returns the source's first file.
func (s Source) File() format.File { return s.Splits[0].File }

// Size returns the source's stored bytes.
func (s Source) Size() (size int64) {
	for _, split := range s.Splits {
		size += split.Length
	}
	return size
}

// Splitting says how files become sources.
type Splitting struct {
	// Size is the bytes for each task, or 0 to choose by the total.
	Size int64 `json:",omitempty"`
	// Lines gives each task that many lines, whatever their size.
	Lines int64 `json:",omitempty"`
	// WholeFiles gives each file one task. Pack lets a task have several files.
	WholeFiles bool `json:",omitempty"`
	Pack       bool `json:",omitempty"`
	// Upfront makes all tasks known before the first runs, and puts the longest first.
	// A file that cannot be split is then one task.
	Upfront bool `json:",omitempty"`
}

const (
	// MaxTasks is the most map tasks that a step can have.
	MaxTasks = 1_000_000
	// chunkSize cannot follow from a stream's size, which is not known in time.
	chunkSize = 8 << 20
)

// ErrTooManyTasks reports a step with more than MaxTasks.
var ErrTooManyTasks = fmt.Errorf("the input makes more than %s map tasks; raise --split-size, or use --pack-files for many small files", text.Number(MaxTasks))

// DefaultSplitSize aims at 16 tasks, so that a few cores finish together, but at 4 MiB
// or more, to be worth a process, and at 32 MiB or less, to fill many cores. Only past
// a thousand tasks does it grow again. Powers of two keep it steady as an input grows.
func DefaultSplitSize(total int64) int64 {
	size := min(max(total/16, 4<<20), max(total/1024, 32<<20), 128<<20)
	return 1 << bits.Len64(uint64(size-1))
}

// Sources divides files, in order, among map tasks.
func Sources(files []format.File, how Splitting) ([]Source, error) {
	size, chunk := how.Size, how.Size
	if size == 0 {
		var total int64
		for _, file := range files {
			total += file.Size
		}
		size, chunk = DefaultSplitSize(total), chunkSize
	}
	var sources []Source
	for _, file := range files {
		if int64(len(sources))+max(1, file.Size/size) > MaxTasks {
			return nil, ErrTooManyTasks
		}
		if !file.Splittable() {
			sources = append(sources, Source{Splits: []format.Split{{File: file, Length: file.Size}}, ChunkSize: chunk})
			continue
		}
		for _, split := range cut(file, size) {
			sources = append(sources, Source{Splits: []format.Split{split}})
		}
	}
	return sources, nil
}

// cut lets the last split be a tenth longer than the others, rather than tiny.
func cut(file format.File, size int64) (splits []format.Split) {
	start := int64(0)
	for ; float64(file.Size-start)/float64(size) > 1.1; start += size {
		splits = append(splits, format.Split{File: file, Start: start, Length: size})
	}
	return append(splits, format.Split{File: file, Start: start, Length: file.Size - start})
}
