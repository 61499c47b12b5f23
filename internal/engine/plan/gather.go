package plan

import (
	"github.com/mrstream/mrstream/internal/format"
)

const (
	// gatheredTasks is how many tasks the files still make, to fill many cores. So a job with
	// fewer than twice as many files keeps a task for each, which its messages can name.
	gatheredTasks = 64
	// A gathered file has at most a quarter of a task's bytes.
	leastGathered = 4
	// expansion stands for how much a compressed file grows, which only decoding it would tell.
	expansion = 4
)

// mostGathered returns how many of so many files may share a task that no one has asked to be packed.
func (s Splitting) mostGathered(files int, options format.Options) int {
	isAsked := s.Pack || s.WholeFiles || s.Upfront || s.Lines > 0 || s.Maps > 0
	// Headers that only the tasks read are compared task by task.
	comparesHeaders := options.Multiline.Header != "" || options.PicksColumns() && !options.Header.IsSet()
	if !s.Gather || isAsked || comparesHeaders {
		return 0
	}
	return min(files/gatheredTasks, maxPacked)
}

// gathers reports whether a file is small enough to share a task.
func (d *divider) gathers(in input) bool {
	return d.mostGathered > 1 && !in.Pipe && in.weight() <= d.Size/leastGathered
}

func (in input) weight() int64 {
	if in.Codec != "" || in.HasOwnCuts() {
		return in.Size * expansion
	}
	return in.Size
}

// addGathered keeps files of different kinds apart, so that a source's first file stands for all.
func (d *divider) addGathered(in input) {
	key := packKey{mapper: in.mapper, format: in.Format, layouts: [...]format.Layout{in.Layout, format.NamedLayout(in.Path)}}
	d.packUpTo(d.mostGathered, key, in, in.whole(), in.weight())
}
