package batch

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// A commitRecord is the outcome of one execution of a task.
type commitRecord struct {
	ID          task.ID
	Fingerprint string
	Launch      string
	// Probe is set for a task whose result is of no use to a resumed job, such as one that has only cut a file.
	Probe   bool
	Result  task.Result
	Failure *task.Failure
	// Bytes and Status are what the task last told of its progress.
	Bytes  int64
	Status string
	// Doubtful lists the files that did not look the same on Node as on the submitter.
	Node     string
	Doubtful []usedFile
}

// newRecord returns the record of what a worker returned.
func newRecord(spec task.Spec, result task.Result, err error) *commitRecord {
	lasts := slices.Contains([]task.Kind{task.Map, task.MergeRuns, task.Reduce, task.Write}, spec.Kind) && len(result.Chunks) == 0
	return &commitRecord{ID: spec.ID, Fingerprint: spec.Fingerprint, Launch: spec.Launch, Probe: !lasts, Result: result, Failure: task.NewFailure(err)}
}

// Records are spread over folders, called shards, so that a look for new ones lists few of the old.
const shardFormat, shardSize = "done-%d", 1024

func shardOf(number int) int { return number / shardSize }

func (f folder) shardPath(shard int) string {
	return stores.Join(f.path, fmt.Sprintf(shardFormat, shard))
}

// commit publishes a record in one step. launch is the Launch of the spec.
func (f folder) commit(number int, launch string, record *commitRecord) error {
	return f.write(stores.Join(f.shardPath(shardOf(number)), strconv.Itoa(number)+launch), record)
}

// numberOf returns the task that a file is the record of, unless it is still being written.
func numberOf(name string) (int, bool) {
	digits, launch, _ := strings.Cut(name, "-")
	number, err := strconv.Atoi(digits)
	return number, err == nil && !strings.Contains(launch, ".")
}

// collect returns the records that the given tasks have so far, and the names of their updates. A record
// that cannot be read, as when its node went down with it, counts as none.
func (f folder) collect(numbers []int) (map[int]*commitRecord, map[int][]updateName, error) {
	wanted, shards := make(map[int]bool, len(numbers)), map[int]bool{}
	for _, number := range numbers {
		wanted[number], shards[shardOf(number)] = true, true
	}
	records, updates := map[int]*commitRecord{}, map[int][]updateName{}
	for shard := range shards {
		entries, err := f.store.List(stores.Join(f.shardPath(shard), ""))
		if err != nil {
			return nil, nil, err
		}
		for _, entry := range entries {
			if number, name, ok := parseUpdateName(entry.Name); ok {
				updates[number] = append(updates[number], name)
			}
		}
		entries = slices.DeleteFunc(entries, func(entry store.Entry) bool {
			number, ok := numberOf(entry.Name)
			return !ok || !wanted[number]
		})
		read := make([]*commitRecord, len(entries))
		_ = inParallel(len(entries), func(i int) error {
			if record := new(commitRecord); f.read(stores.Join(f.shardPath(shard), entries[i].Name), record) == nil {
				read[i] = record
			}
			return nil
		})
		for i, record := range read {
			if number, _ := numberOf(entries[i].Name); record != nil && wanted[number] {
				records[number], wanted[number] = record, record.Failure != nil
			}
		}
	}
	return records, updates, nil
}

func (f folder) stopPath(number int) string {
	return stores.Join(f.shardPath(shardOf(number)), fmt.Sprint("stop-", number))
}

// Refresh makes new files in a folder visible over NFS, where a client trusts what it knows
// of a folder for up to a minute unless it has changed the folder itself.
func Refresh(files stores.Set, dir string) {
	if stores.TraitsOf(dir).OnThisMachine {
		_ = files.WriteFile(stores.Join(dir, "refresh"), nil) // Waiting does the same.
	}
}

// successes returns a record for each task that succeeded and is no probe, in the order of submission.
func (f folder) successes() (records []*commitRecord, err error) {
	names, err := subfolders(f.store, f.path)
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, name := range names {
		var shard int
		if _, err := fmt.Sscanf(name, shardFormat, &shard); err == nil {
			for i := range shardSize {
				numbers = append(numbers, shard*shardSize+i)
			}
		}
	}
	all, _, err := f.collect(numbers)
	for _, number := range slices.Sorted(maps.Keys(all)) {
		if record := all[number]; record.Failure == nil && !record.Probe && record.checkSameFiles() == nil {
			records = append(records, record)
		}
	}
	return records, err
}
