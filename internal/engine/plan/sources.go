package plan

import (
	"fmt"
	"iter"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/text"
)

// A Source is the input of one map task, or else a whole file that is cut into the
// chunks of many as it streams.
type Source struct {
	Splits []format.Split
	// ChunkSize is set for a source that is cut as it streams.
	ChunkSize int64 `json:",omitempty"`
	// ChunkLines, if set, ends a chunk at that many records.
	ChunkLines int64 `json:",omitempty"`
	Mapper     int   `json:",omitempty"`
	// Name is that of its file in the output, under --name-by-input.
	Name string `json:",omitempty"`
}

// IsStream reports whether the source's tasks become known only as it is read.
func (s Source) IsStream() bool { return s.ChunkSize > 0 }

// Open starts to cut a stream.
func (s Source) Open(reader format.Reader) (*format.Cutter, error) {
	return reader.NewCutter(s.File(), s.Quota())
}

// Quota says where a stream's chunks end.
func (s Source) Quota() format.Quota { return format.Quota{Bytes: s.ChunkSize, Records: s.ChunkLines} }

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
	// Goal, if set, has the splits of a file that is stored in blocks follow those in place of Size:
	// each is one block, but at most Goal bytes, and at least Least.
	Goal, Least int64 `json:",omitempty"`
	// Steady makes the choice of Size a constant, so that no file's splits depend on the others, and keeps
	// most packs as they were when a file is added.
	Steady bool `json:",omitempty"`
	// Lines gives each task that many lines, whatever their size.
	Lines int64 `json:",omitempty"`
	// Maps asks for that many tasks of about equal size. With OneSplitEach, no task has several splits.
	Maps         int  `json:",omitempty"`
	OneSplitEach bool `json:",omitempty"`
	// WholeFiles gives each file one task. Pack lets a task have several files.
	WholeFiles bool `json:",omitempty"`
	Pack       bool `json:",omitempty"`
	// Gather lets many small files share tasks, and cuts large ones finer, unless the fields above
	// say otherwise. It is for a step whose result cannot show that.
	Gather bool `json:",omitempty"`
	// Upfront makes all tasks known before the first runs, and puts the longest first.
	// A file that cannot be split is then one task.
	Upfront bool `json:",omitempty"`
}

// Suits refuses a file that cannot be divided in this way.
func (s Splitting) Suits(file format.File) error {
	if s.Lines > 0 && file.HasOwnCuts() {
		return fmt.Errorf("%s is cut only between row groups; use --split-size in place of --split-lines", file.Name)
	}
	return nil
}

const (
	// MaxTasks is the most map tasks that a step can have.
	MaxTasks = 1_000_000
	// chunkSize cannot follow from a stream's size, which is not known in time.
	chunkSize = 8 << 20
	// steadySize is the default for inputs of 512 MiB to 32 GiB.
	steadySize = 32 << 20
	// maxPacked keeps a task of tiny files from taking much longer than the others.
	maxPacked = 4096
)

// ErrTooManyTasks reports a step with more than MaxTasks.
var ErrTooManyTasks = fmt.Errorf("the input makes more than %s map tasks; raise --split-size, or use --pack-files for many small files", text.Number(MaxTasks))

// A step aims at usualTasks, so that a few cores finish together, and few scripts are started.
const usualTasks = 16

// DefaultSplitSize aims at so many tasks, but at 4 MiB or more, to be worth a process, and at
// 32 MiB or less, to fill many cores. Only past a thousand tasks does it grow again. Powers of
// two keep it steady as an input grows.
func DefaultSplitSize(total, tasks int64) int64 {
	size := min(max(total/tasks, 4<<20), max(total/1024, 32<<20), 128<<20)
	return 1 << bits.Len64(uint64(size-1))
}

// Sources divides files that need no probing, in order, among map tasks.
func Sources(reader format.Reader, files []format.File, how Splitting) ([]Source, error) {
	inputs := make([]input, len(files))
	for i, file := range files {
		inputs[i].File = file
	}
	return divide(inputs, how, reader)
}

// An input is a file and the index of its mapper.
type input struct {
	format.File
	mapper int
	// damage is what --skip-bad-files leaves it out for.
	damage error
	// The header is read only for a file that is to be packed.
	hasHeader bool
	header    string
}

func filesOf(inputs []input) iter.Seq[format.File] {
	return func(yield func(format.File) bool) {
		for _, in := range inputs {
			if !yield(in.File) {
				return
			}
		}
	}
}

func (in input) whole() format.Split { return format.Split{File: in.File, Length: in.Size} }

type divider struct {
	Splitting
	chunkSize int64
	reader    format.Reader
	sources   []Source
	// mostGathered is how many small files may share a task without Pack.
	mostGathered int

	// packed is the size of the last source, and packing what a file must share to join it.
	packed  int64
	packing *packKey
}

type packKey struct {
	mapper    int
	hasHeader bool
	header    string
	format    string
	layouts   [2]format.Layout // by content and by name
}

func divide(inputs []input, how Splitting, reader format.Reader) ([]Source, error) {
	d := divider{Splitting: how, chunkSize: how.Size, reader: reader, mostGathered: how.mostGathered(len(inputs), reader.Options)}
	if how.Size == 0 {
		var total int64
		for _, in := range inputs {
			total += in.Size
		}
		d.Size, d.chunkSize = DefaultSplitSize(total, usualTasks), chunkSize
		if how.Steady {
			d.Size = steadySize
		} else if how.Gather {
			// Tasks that start no script cost little, and short ones leave no core idle for long at the end.
			d.Size = DefaultSplitSize(total, gatheredTasks)
		}
	}
	if how.Maps > 0 {
		return d.divideEvenly(inputs)
	}
	size := d.Size
	for _, in := range inputs {
		d.Size = size
		if how.Goal > 0 && in.BlockSize > 0 {
			d.Size = max(how.Least, min(how.Goal, in.BlockSize))
		}
		if err := d.addInput(in); err != nil {
			return nil, err
		}
		if len(d.sources) > MaxTasks {
			return nil, ErrTooManyTasks
		}
	}
	if how.Upfront {
		sortLongestFirst(d.sources)
	}
	return d.sources, nil
}

func (d *divider) addInput(in input) (err error) {
	bySize := !d.WholeFiles && d.Lines == 0
	large := bySize && exceeds(in.Size, d.Size)
	if bySize && in.Size > d.Size && in.Splittable() {
		if in.File, err = d.reader.ProbeDecoded(in.File); err != nil {
			return err
		}
	}
	if bySize && !in.HasOwnCuts() && (in.Splittable() || in.IsPlain()) && in.Size/d.Size > MaxTasks {
		return ErrTooManyTasks
	}
	switch {
	case in.Pipe:
		d.addStream(in)
	case d.gathers(in):
		d.addGathered(in)
	case d.Upfront && d.Pack:
		d.addCombined(in)
	case d.Pack && !large:
		return d.addPacked(in)
	case d.WholeFiles:
		d.add(in, in.whole())
	case in.HasOwnCuts():
		return d.addOwnSplits(in)
	case bySize && in.Splittable():
		d.addSplits(in)
	case bySize && !large && in.IsPlain(), d.Upfront && !in.IsPlain():
		d.add(in, in.whole())
	case d.Upfront:
		return d.addScanned(in)
	default:
		d.addStream(in)
	}
	return nil
}

// exceeds lets the last split be a tenth longer than the others, rather than tiny.
func exceeds(rest, size int64) bool { return float64(rest)/float64(size) > 1.1 }

func (d *divider) add(in input, split format.Split) {
	d.sources, d.packing = append(d.sources, Source{Splits: []format.Split{split}, Mapper: in.mapper}), nil
}

func (d *divider) addSplits(in input) {
	start := int64(0)
	for ; exceeds(in.Size-start, d.Size); start += d.Size {
		d.add(in, format.Split{File: in.File, Start: start, Length: d.Size})
	}
	d.add(in, format.Split{File: in.File, Start: start, Length: in.Size - start})
}

func (d *divider) addOwnSplits(in input) (err error) {
	if err := d.Suits(in.File); err != nil {
		return err
	}
	splits := []format.Split{in.whole()}
	if exceeds(in.Size, d.Size) {
		splits, err = d.reader.Cuts(in.File, d.Size)
	}
	for _, split := range splits {
		d.add(in, split)
	}
	return err
}

// stream makes even a pipe that is one task a stream, so that a retry finds its bytes.
func (d *divider) stream(in input) Source {
	source := Source{Splits: []format.Split{in.whole()}, ChunkSize: d.chunkSize, ChunkLines: d.Lines, Mapper: in.mapper}
	switch {
	case d.Lines > 0, d.WholeFiles, d.Upfront && in.Pipe:
		source.ChunkSize = math.MaxInt64
	case in.IsPlain():
		source.ChunkSize = d.Size
	}
	return source
}

func (d *divider) addStream(in input) { d.sources, d.packing = append(d.sources, d.stream(in)), nil }

// addPacked keeps files with different headers apart, as a mapper gets only one.
func (d *divider) addPacked(in input) (err error) {
	in.header, in.hasHeader, err = d.reader.SharedHeader(in.File)
	d.pack(in, in.whole())
	if d.Steady && d.endsPack(in) {
		d.packing = nil
	}
	return err
}

// endsPack picks about one file for each full pack, by its own name and size. The packs after
// such a file stay the same, whatever is added or removed before it.
func (d *divider) endsPack(in input) bool {
	share := max(float64(in.Size)/float64(d.Size), 1.0/maxPacked)
	return float64(xxhash.Sum64String(in.Name))/math.MaxUint64 < share
}

// pack adds a split to the last source, until that has reached the size.
func (d *divider) pack(in input, split format.Split) {
	most := maxPacked
	if d.Upfront {
		most = math.MaxInt
	}
	d.packUpTo(most, packKey{mapper: in.mapper, hasHeader: in.hasHeader, header: in.header}, in, split, split.Length)
}

func (d *divider) packUpTo(most int, key packKey, in input, split format.Split, weight int64) {
	last := len(d.sources) - 1
	if d.packing != nil && *d.packing == key && d.packed < d.Size && len(d.sources[last].Splits) < most {
		d.sources[last].Splits = append(d.sources[last].Splits, split)
		d.packed += weight
		return
	}
	d.add(in, split)
	d.packing, d.packed = &key, weight
}
