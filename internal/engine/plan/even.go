package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/text"
)

// A piece is a split that is yet to be given to a task.
type piece struct {
	format.Split
	weight float64
	// divisible is set if it can be cut at any byte.
	divisible bool
}

// A stretch is neighbouring input that may share tasks.
type stretch struct {
	first  input
	key    packKey
	pieces []piece
	weight float64
	// alone is set for a file that shares no task with another.
	alone bool
}

// divideEvenly makes d.Maps tasks of about equal size. It makes more only where files cannot
// share a task, and fewer where they cannot be cut.
func (d *divider) divideEvenly(inputs []input) ([]Source, error) {
	weights, total, err := d.weigh(inputs)
	if err != nil {
		return nil, err
	}
	stretches, err := d.stretches(inputs, weights, total/float64(d.Maps))
	if err != nil {
		return nil, err
	}
	tasksLeft := d.Maps
	for i, s := range stretches {
		tasks := tasksLeft - (len(stretches) - 1 - i) // Each later one needs a task.
		if total > s.weight {
			tasks = min(tasks, int(math.Round(s.weight/total*float64(tasksLeft))))
		}
		made, err := d.addStretch(s, max(tasks, 1))
		if err != nil {
			return nil, err
		}
		tasksLeft, total = tasksLeft-made, total-s.weight
	}
	if len(d.sources) > MaxTasks {
		return nil, ErrTooManyTasks
	}
	return d.sources, nil
}

// weigh returns the inputs' sizes. Stored sizes can be compared only within one codec, so in a
// mixture it decodes the compressed files.
func (d *divider) weigh(inputs []input) (weights []float64, total float64, err error) {
	mixed := d.Maps > 1 && slices.ContainsFunc(inputs, func(in input) bool { return !in.Pipe && in.Codec != inputs[0].Codec })
	for _, in := range inputs {
		size := in.Size
		if mixed && in.Codec != "" && !in.Pipe {
			if size, err = d.decodedSize(in); err != nil {
				return nil, 0, err
			}
		}
		weights, total = append(weights, float64(size)), total+float64(size)
	}
	return weights, total, nil
}

func (d *divider) decodedSize(in input) (int64, error) {
	cutter, err := d.reader.NewCutter(in.File, format.Quota{Bytes: math.MaxInt64})
	if err != nil {
		return 0, err
	}
	defer cutter.Close()
	split, err := cutter.Next(os.DevNull)
	return split.Length, err
}

// stretches gathers the inputs. A task should weigh about share.
func (d *divider) stretches(inputs []input, weights []float64, share float64) (all []*stretch, err error) {
	for i, in := range inputs {
		if in.Splittable() && d.Maps > 1 && !d.WholeFiles {
			if in.File, err = d.reader.ProbeDecoded(in.File); err != nil {
				return nil, err
			}
		}
		alone := in.Pipe || d.OneSplitEach || d.mustStream(in) && weights[i] > 1.5*share
		key, fitsAny, err := d.keyOf(in)
		if err != nil {
			return nil, err
		}
		last := len(all) - 1
		if alone || last < 0 || all[last].alone || all[last].key.mapper != key.mapper || all[last].key != key && !fitsAny && all[last].weight > 0 {
			all, last = append(all, &stretch{first: in, alone: alone}), last+1
		}
		s := all[last]
		if s.weight == 0 {
			s.key = key
		}
		pieces, err := d.piecesOf(in, weights[i], share)
		if err != nil {
			return nil, err
		}
		s.pieces, s.weight = append(s.pieces, pieces...), s.weight+weights[i]
	}
	return all, nil
}

// mustStream reports whether a file can be cut only as it is read from its start.
func (d *divider) mustStream(in input) bool {
	return !d.WholeFiles && !in.Splittable() && !in.HasOwnCuts()
}

// keyOf returns what files must share to be in one task. An empty file has no header to differ by.
// Nor has a step's part that is gone, since the resumed job has already mapped it.
func (d *divider) keyOf(in input) (key packKey, fitsAny bool, err error) {
	key.mapper = in.mapper
	if in.Pipe || in.Size == 0 {
		return key, true, nil
	}
	key.header, key.hasHeader, err = d.reader.SharedHeader(in.File)
	if errors.Is(err, fs.ErrNotExist) {
		return packKey{mapper: in.mapper}, true, nil
	}
	return key, false, err
}

func (d *divider) piecesOf(in input, weight, share float64) (pieces []piece, err error) {
	// A task is made of several of a format's own cuts, so that it can come close to its share.
	const cutsPerTask = 8
	size := share / cutsPerTask
	if d.OneSplitEach {
		size = share
	}
	if in.Pipe || d.WholeFiles || !in.HasOwnCuts() || weight <= size || d.Maps == 1 {
		return []piece{{in.whole(), weight, !d.WholeFiles && in.Splittable() && !in.HasOwnCuts()}}, nil
	}
	splits, err := d.reader.Cuts(in.File, max(1, int64(size)))
	for _, split := range splits {
		pieces = append(pieces, piece{Split: split, weight: float64(split.Length)})
	}
	return pieces, err
}

// addStretch adds at most so many tasks, and returns how many.
func (d *divider) addStretch(s *stretch, tasks int) (made int, err error) {
	in := s.first
	if !in.Pipe && (!s.alone || !d.mustStream(in) || tasks == 1) {
		before := len(d.sources)
		d.deal(s, tasks)
		return len(d.sources) - before, nil
	}
	source, size := d.stream(in), in.Size
	switch {
	case in.Pipe && d.Maps == 1:
		source.ChunkSize = math.MaxInt64
	case in.Pipe:
	case in.Codec != "":
		size, err = d.decodedSize(in)
		fallthrough
	default:
		source.ChunkSize = max(1, (size+int64(tasks)-1)/int64(tasks))
	}
	d.sources = append(d.sources, source)
	return tasks, err
}

// deal fills one task after another with its share of what is left.
func (d *divider) deal(s *stretch, tasks int) {
	// A file is not cut for less than this part of a share.
	const slack = 0.05
	pieces, left := s.pieces, s.weight
	for ; len(pieces) > 0; tasks-- {
		share, filled := left/float64(max(tasks, 1)), 0.0
		var splits []format.Split
		for len(pieces) > 0 && (len(splits) == 0 || !d.OneSplitEach) {
			next, room := &pieces[0], share-filled
			fits := tasks <= 1 || next.weight <= room+slack*share
			if !fits && next.divisible && next.Length > 1 && room > slack*share {
				head := next.cut(room)
				splits, filled = append(splits, head.Split), filled+head.weight
				break
			}
			// Later tasks must not go empty for want of pieces.
			scarce := len(pieces) < tasks && !next.divisible && next.weight > 0
			if filled > 0 && (scarce || !fits && (next.divisible || next.weight/2 > room)) {
				break
			}
			splits, filled, pieces = append(splits, next.Split), filled+next.weight, pieces[1:]
		}
		d.sources, left = append(d.sources, Source{Splits: splits, Mapper: s.first.mapper}), left-filled
	}
}

// cut takes about so much off the piece's start, and leaves it at least a byte.
func (p *piece) cut(weight float64) piece {
	head := *p
	head.Length = min(max(1, int64(math.Round(float64(p.Length)*weight/p.weight))), p.Length-1)
	head.weight = p.weight * float64(head.Length) / float64(p.Length)
	p.Start, p.Length, p.weight = p.Start+head.Length, p.Length-head.Length, p.weight-head.weight
	return head
}

// MissedMaps says why a plan has another number of tasks than --maps asked for, or returns "".
func (s Splitting) MissedMaps(sources []Source) string {
	if s.Maps == 0 || len(sources) == 0 {
		return ""
	}
	piped := slices.IndexFunc(sources, func(source Source) bool { return source.File().Pipe })
	made := fmt.Sprintf("--maps %d makes %s, because ", s.Maps, text.Count(len(sources), "task"))
	switch {
	case piped >= 0 && s.Maps > 1:
		return fmt.Sprintf("--maps does not apply to %s, whose size is not known in time; save it to a file, or give --split-lines", sources[piped].File().Name)
	case len(sources) > s.Maps && s.OneSplitEach:
		return made + "the mapper reads $mapreduce_map_input_file and so needs a task for each file; --with-filename needs none"
	case len(sources) > s.Maps:
		return made + "inputs share a task only with neighbours that have the same mapper and header, and a large compressed file shares none"
	case len(sources) < s.Maps && !slices.ContainsFunc(sources, Source.IsStream):
		return made + "the input cannot be cut finer"
	}
	return ""
}
