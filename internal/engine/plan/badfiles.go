package plan

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/text"
)

// Skipping says how many damaged files a job may go without, and what the search for them may use.
type Skipping struct {
	Most   int
	Jobs   int
	Memory int64
	// Tell hears of each file that is left out, in input order.
	Tell func(BadFile)
	// Note, if set, hears of a search that is long enough to be noticed.
	Note func(string)
	// Nodes is set if the job has a cluster.
	Nodes *Nodes
}

// Nodes can take over a search that is worth a wait in their queue.
type Nodes struct {
	CanRead func(format.File) bool
	// FindDamage returns what is wrong with each file, or nil for a sound one.
	FindDamage func([]format.File) ([]error, error)
}

// longSearch is the size from which reading files through takes long enough to be noticed.
const longSearch = 64 << 20

// A BadFile is an input that is left out as a whole.
type BadFile struct{ Name, Reason string }

func (b BadFile) String() string { return "skipped " + b.Name + ": " + b.Reason }

// dropDamaged reads each file that can show damage to its end, and leaves out those that do. That
// comes before any task because a checksum is at a file's end, by when its records would have
// been printed, counted, or blamed for a mapper's crash.
func (s Skipping) dropDamaged(reader format.Reader, inputs []input) ([]input, error) {
	if s.Most == 0 {
		return inputs, nil
	}
	if i := slices.IndexFunc(inputs, func(in input) bool { return in.Pipe && in.damage == nil }); i >= 0 {
		return nil, fmt.Errorf("%s can be read only once, and --skip-bad-files reads an input twice; save it to a file first", inputs[i].Name)
	}
	s.announce(inputs)
	searched, err := s.Nodes.search(inputs)
	if err != nil {
		return nil, err
	}
	budget := semaphore.NewWeighted(s.Memory)
	var found atomic.Int64
	err = onWorkers(reader.Context, s.Jobs, len(inputs), func(i int) (err error) {
		in := &inputs[i]
		if in.damage == nil && in.ShowsDamage() && !searched[i] {
			in.damage, err = s.verify(reader, in.File, budget)
		}
		if in.damage != nil && found.Add(1) > int64(s.Most) {
			return errTooManyBad
		}
		return err
	})
	if errors.Is(err, errTooManyBad) {
		return nil, s.tooMany(inputs)
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(inputs, func(in input) bool {
		if in.damage != nil {
			s.Tell(BadFile{in.Name, in.damage.Error()})
		}
		return in.damage != nil
	}), nil
}

// search notes the damage that the nodes find, and reports which inputs they have read.
func (n *Nodes) search(inputs []input) (searched []bool, err error) {
	searched = make([]bool, len(inputs))
	var files []format.File
	var places []int
	var size int64
	for i, in := range inputs {
		if n != nil && in.damage == nil && in.ShowsDamage() && n.CanRead(in.File) {
			files, places, size = append(files, in.File), append(places, i), size+in.Size
		}
	}
	if size < longSearch {
		return searched, nil
	}
	damage, err := n.FindDamage(files)
	for i := range damage {
		inputs[places[i]].damage, searched[places[i]] = damage[i], true
	}
	return searched, err
}

func (s Skipping) announce(inputs []input) {
	var files, size int64
	for _, in := range inputs {
		if in.ShowsDamage() {
			files, size = files+1, size+in.Size
		}
	}
	if s.Note != nil && size >= longSearch {
		s.Note(fmt.Sprintf("--skip-bad-files: looking for damage in %s (%s) before the first task", text.Count(files, "file"), text.Size(size)))
	}
}

var errTooManyBad = errors.New("too many bad files")

// verify gives a decoder an even share of the budget, and all of it if that is too little.
func (s Skipping) verify(reader format.Reader, file format.File, budget *semaphore.Weighted) (damage, err error) {
	for _, share := range []int64{min(max(file.Memory, s.Memory/int64(s.Jobs)), s.Memory), s.Memory} {
		if err := budget.Acquire(reader.Context, share); err != nil {
			return nil, err
		}
		reader.Memory = share
		damage, err = reader.Verify(file)
		budget.Release(share)
		if _, short := errors.AsType[*codec.MemoryError](err); !short {
			return damage, err
		}
	}
	return nil, nil // The job has no more memory than this, so it fails and says how much it needs.
}

// tooMany names the first file past the limit. All those before it have been read.
func (s Skipping) tooMany(inputs []input) error {
	bad := slices.DeleteFunc(inputs, func(in input) bool { return in.damage == nil })[s.Most]
	return fmt.Errorf("cannot read %s: %w; the job has more than %s, so raise --skip-bad-files", bad.Name, bad.damage, text.Count(s.Most, "bad file"))
}
