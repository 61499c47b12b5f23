package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

// A Record is the outcome of one execution of a task.
type Record struct {
	ID     task.ID
	Ticket string
	// Probe is set for a task that was only asked for bad records or for bounds.
	Probe   bool
	Result  task.Result
	Failure *failure
	// Bytes and Status are what the task last told of its progress.
	Bytes  int64
	Status string
	// Doubtful lists the files that did not look the same on Node as on the submitter.
	Node     string
	Doubtful []usedFile
}

// NewRecord returns the record of what a worker returned.
func NewRecord(spec task.Spec, result task.Result, err error) *Record {
	return &Record{ID: spec.ID, Ticket: spec.Ticket, Probe: spec.Isolate > 0 || spec.FindBounds, Result: result, Failure: failureOf(err)}
}

// Records are spread over folders, so that a look for new ones lists few of the old.
func shardOf(number int) int { return number / 1024 }

const shardPrefix = "done-"

func (f Folder) shardPath(shard int) string {
	return filepath.Join(f.Path, fmt.Sprint(shardPrefix, shard))
}

// Commit publishes a record in one step. A launch starts with a hyphen.
func (f Folder) Commit(number int, launch string, record *Record) error {
	return f.write(filepath.Join(f.shardPath(shardOf(number)), strconv.Itoa(number)+launch), record)
}

// numberOf returns the task that a file is the record of, unless it is still being written.
func numberOf(name string) (int, bool) {
	digits, launch, _ := strings.Cut(name, "-")
	number, err := strconv.Atoi(digits)
	return number, err == nil && !strings.Contains(launch, ".")
}

// Collect returns the records that the given tasks have so far. One that cannot be read,
// as when its node went down with it, counts as none.
func (f Folder) Collect(numbers []int) (map[int]*Record, error) {
	wanted, shards := make(map[int]bool, len(numbers)), map[int]bool{}
	for _, number := range numbers {
		wanted[number], shards[shardOf(number)] = true, true
	}
	records := map[int]*Record{}
	for shard := range shards {
		entries, err := f.Store.List(f.shardPath(shard))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			number, ok := numberOf(entry.Name())
			if !ok || !wanted[number] {
				continue
			}
			if record := new(Record); f.read(filepath.Join(f.shardPath(shard), entry.Name()), record) == nil {
				records[number], wanted[number] = record, record.Failure != nil
			}
		}
	}
	return records, nil
}

// Refresh makes the next Collect see a task's record even over NFS, where a client
// trusts its list of a folder for up to a minute unless it has changed the folder itself.
func (f Folder) Refresh(number int) {
	_ = f.Store.WriteFile(filepath.Join(f.shardPath(shardOf(number)), "refresh"), nil) // Waiting does the same.
}

// Successes returns a record for each task that succeeded and is no probe, oldest first.
func (f Folder) Successes() ([]*Record, error) {
	shards, err := f.Store.List(f.Path)
	if err != nil {
		return nil, err
	}
	type found struct {
		number int
		path   string
		time   time.Time
	}
	var all []found
	for _, shard := range shards {
		if !strings.HasPrefix(shard.Name(), shardPrefix) {
			continue
		}
		entries, err := f.Store.List(filepath.Join(f.Path, shard.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			number, ok := numberOf(entry.Name())
			if info, err := entry.Info(); ok && err == nil {
				all = append(all, found{number, filepath.Join(f.Path, shard.Name(), entry.Name()), info.ModTime()})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return a.time.Compare(b.time) })
	var records []*Record
	settled := map[int]bool{}
	for _, file := range all {
		if record := new(Record); !settled[file.number] && f.read(file.path, record) == nil && record.Failure == nil && !record.Probe {
			if record.checkSameFiles() == nil {
				records, settled[file.number] = append(records, record), true
			}
		}
	}
	return records, nil
}
