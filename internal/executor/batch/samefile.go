package batch

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
)

// A node may have a file of its own where the submitter has an input or a script, as in /tmp.
// The submitter sends each file's size and times, which settle the matter on a shared file
// system. A node that sees others puts a digest in its commit record, and the submitter
// compares that with its own file. So a true copy passes, and so does a mount that reports
// times in its own way.

// A stamp is a file's size and times. Device and inode numbers differ from mount to mount.
type stamp struct{ Size, Modified, Changed int64 }

func stampOf(path string) (stamp, bool) {
	var status unix.Stat_t
	err := unix.Stat(path, &status)
	return stamp{status.Size, status.Mtim.Nano(), status.Ctim.Nano()}, err == nil
}

// sameTime allows for a mount that cuts nanoseconds to a coarser unit, up to a second.
func sameTime(a, b int64) bool {
	for unit := int64(1); unit <= 1e9; unit *= 10 {
		if max(a, b)/unit*unit == min(a, b) {
			return true
		}
	}
	return false
}

// A usedFile is the range of an input or script that a task depends on.
type usedFile struct {
	Path          string
	Script        bool
	Start, Length int64
	// OnSubmitter is set when the task is sent, and the other two by the node.
	OnSubmitter, OnNode stamp
	Digest              uint64
}

const (
	// lastRecordBytes is compared beyond a split, since its last record may end there.
	lastRecordBytes = 1 << 20
	// sampleBytes is compared where only the change time differs. On some mounts it always
	// does, and the submitter cannot read the whole input again.
	sampleBytes = 1 << 20
)

func (f usedFile) digest(size int64) (uint64, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := xxhash.NewWithSeed(uint64(size))
	_, err = io.Copy(sum, io.NewSectionReader(file, f.Start, f.Length))
	return sum.Sum64(), err
}

// usedInputs is for the submitter to call.
func usedInputs(spec task.Spec) (files []usedFile) {
	for _, split := range spec.Splits {
		file := usedFile{Path: split.File.Path}
		switch {
		case split.Chunk != nil:
		case split.IsDecoded():
			file.Length = split.File.Size
		default:
			file.Start, file.Length = split.Start, split.Length+lastRecordBytes
		}
		var exists bool
		file.OnSubmitter, exists = stampOf(file.Path)
		if exists {
			files = append(files, file)
		}
	}
	return files
}

// inDoubt returns the files that look different on this node, with their digests. One that
// cannot be read is left for the task to complain of.
func inDoubt(files []usedFile) (doubtful []usedFile) {
	for _, file := range files {
		here, exists := stampOf(file.Path)
		there := file.OnSubmitter
		alike := here.Size == there.Size && sameTime(here.Modified, there.Modified)
		if !exists || alike && sameTime(here.Changed, there.Changed) {
			continue
		}
		if alike {
			file.Length = min(file.Length, sampleBytes)
		}
		if digest, err := file.digest(here.Size); err == nil {
			file.OnNode, file.Digest = here, digest
			doubtful = append(doubtful, file)
		}
	}
	return doubtful
}

// withoutLogs drops the files that a command names and has written to since inDoubt.
func withoutLogs(doubtful []usedFile) []usedFile {
	return slices.DeleteFunc(doubtful, func(file usedFile) bool {
		now, _ := stampOf(file.Path)
		return file.Script && now != file.OnNode
	})
}

// checkSameFiles fails if the node had another file than the submitter. A file that has
// changed on the submitter too proves nothing, and the checks for changes report it.
func (r *commitRecord) checkSameFiles() error {
	for _, file := range r.Doubtful {
		now, _ := stampOf(file.Path)
		if now.Size != file.OnSubmitter.Size || now.Modified != file.OnSubmitter.Modified {
			continue
		}
		if digest, err := file.digest(now.Size); err != nil || digest == file.Digest {
			continue
		}
		what := "the input " + file.Path
		if file.Script {
			what = file.Path + ", which the command names,"
		}
		return fmt.Errorf("%s is a different file on node %s than on this machine; put it on a file system that the nodes share", what, r.Node)
	}
	return nil
}

// checkInputs fails if a task read anything but the files that the job began with.
func (r *commitRecord) checkInputs(files stores.Set, spec task.Spec) error {
	for _, split := range spec.Splits {
		if stores.TraitsOf(split.File.Path).PinsVersions {
			continue
		}
		sure, err := format.Reader{Store: files}.Recheck(split.File)
		if err != nil {
			return err
		}
		if !sure {
			r.Result.Warnings.Note(tally.MaybeChanged, 1, func() string { return split.File.Name })
		}
	}
	return r.checkSameFiles()
}
