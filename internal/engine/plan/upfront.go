package plan

import (
	"cmp"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
)

// addScanned cuts a plain file now, where otherwise it would be cut as tasks run.
func (d *divider) addScanned(in input) error {
	cutter, err := d.stream(in).Open(d.reader)
	if err != nil {
		return err
	}
	defer cutter.Close()
	for len(d.sources) <= MaxTasks {
		split, err := cutter.Next("")
		if err != nil || split.Length == 0 {
			return err
		}
		if d.Lines > 0 && in.Format == format.Text && d.reader.Delimiter == "" {
			split = betweenLineEnds(split)
		}
		d.add(in, split)
	}
	return ErrTooManyTasks
}

// betweenLineEnds returns the range that owns the same lines by the line ends before
// them, which is how Hadoop shows such a split to its mapper.
func betweenLineEnds(exact format.Split) format.Split {
	switch exact.Start {
	case 0:
		return format.Split{File: exact.File, Length: exact.Length - 1}
	case 1: // A range from 0 would own the first line too.
		return exact
	}
	return format.Split{File: exact.File, Start: exact.Start - 1, Length: exact.Length}
}

// addCombined cuts a file into pieces of at most the size, and packs them.
func (d *divider) addCombined(in input) {
	start := int64(0)
	for left := in.Size; left > d.Size && in.Splittable(); left = in.Size - start {
		length := d.Size
		if left-d.Size < d.Size {
			length = left / 2
		}
		d.pack(in, format.Split{File: in.File, Start: start, Length: length})
		start += length
	}
	d.pack(in, format.Split{File: in.File, Start: start, Length: in.Size - start})
}

func sortLongestFirst(sources []Source) {
	slices.SortStableFunc(sources, func(a, b Source) int { return cmp.Compare(b.Size(), a.Size()) })
}
