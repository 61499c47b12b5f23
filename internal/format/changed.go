package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A Stamp tells whether a local file still has the content that was probed. Its Version
// cannot: that also changes with a chmod, which it cannot tell from a rewrite whose
// modification time was put back.
type Stamp struct {
	// Host took the stamp. Another may see a true copy, or other times, and so leaves the check to it.
	Host string
	store.Status
	// Sum is a checksum of Summed bytes: all of a small file, or pieces from all over a large one.
	Sum    uint64
	Summed int64
}

const (
	sumPiece   = 64 << 10
	mostPieces = 16
)

var thisHost = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "localhost")
})

// stamp takes the stamp of a file that starts with head. An object needs none.
func (r Reader) stamp(stored store.Reader, info store.Info, head []byte) (stamp Stamp, err error) {
	if stored.Local() == nil {
		return Stamp{}, nil
	}
	stamp = Stamp{Host: thisHost(), Status: info.Status, Summed: info.Size}
	if info.Size > r.SumSize {
		stamp.Summed = min(r.SumSize/sumPiece, mostPieces) * sumPiece
	}
	if stamp.Summed <= int64(len(head)) {
		stamp.Sum, stamp.Summed = xxhash.Sum64(head), int64(len(head))
		return stamp, nil
	}
	stamp.Sum, err = checksum(stored, info.Size, stamp.Summed)
	return stamp, err
}

// checksum reads that many bytes of a file, in pieces that are spread evenly from its start to its end.
func checksum(file io.ReaderAt, size, bytes int64) (uint64, error) {
	sum, buffer := xxhash.New(), make([]byte, min(bytes, sumPiece))
	gap := (size - bytes) / max(bytes/sumPiece-1, 1)
	for offset := int64(0); bytes > 0; offset, bytes = offset+sumPiece+gap, bytes-sumPiece {
		n, err := file.ReadAt(buffer[:min(bytes, sumPiece)], offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		_, _ = sum.Write(buffer[:n]) // It never fails.
	}
	return sum.Sum64(), nil
}

const changeAdvice = " while the job was reading it; run the job once the file is complete, or on a copy"

var (
	errReplaced  = errors.New("it was replaced" + changeAdvice)
	errRewritten = errors.New("it was changed" + changeAdvice)
)

// CheckUnchanged fails if a file's content is not what it was when it was probed.
func (r Reader) CheckUnchanged(file File) error {
	_, err := r.Recheck(file)
	return err
}

// Recheck is CheckUnchanged for a caller that can warn. It is not sure of a large file to
// which something was done that left no other trace than a new Version.
func (r Reader) Recheck(file File) (sure bool, err error) {
	if file.Pipe {
		return true, nil
	}
	sure, err = r.compare(file)
	return sure, inputError(file, err)
}

func (r Reader) compare(file File) (sure bool, err error) {
	info, err := r.Store.Stat(file.Path)
	switch {
	case err != nil:
		return false, err
	case stores.TraitsOf(file.Path).PinsVersions && file.Version != "" && info.Version != file.Version:
		return false, store.ErrReplaced
	case info.Size != file.Size:
		return false, fmt.Errorf("it changed size from %d to %d bytes"+changeAdvice, file.Size, info.Size)
	case file.Stamp.Host != thisHost(), info.Version == file.Version && info.Status == file.Stamp.Status:
		return true, nil
	}
	was, now := file.Stamp, info.Status
	changed := errRewritten
	if now.Inode != was.Inode {
		changed = errReplaced
	}
	if !info.Mode.IsRegular() {
		return false, errReplaced
	}
	switch sum, err := r.checksumNow(file); {
	case err != nil:
		return false, err
	case sum != was.Sum:
		return false, changed
	case was.Summed == file.Size, info.Version == file.Version: // Some network file systems renumber inodes.
		return true, nil
	case now.Inode != was.Inode, now.Modified != was.Modified:
		return false, changed
	}
	return now.Access != was.Access, nil
}

func (r Reader) checksumNow(file File) (uint64, error) {
	stored, err := r.Store.Open(file.Path)
	if err != nil {
		return 0, err
	}
	defer stored.Close()
	return checksum(stored, file.Size, file.Stamp.Summed)
}
