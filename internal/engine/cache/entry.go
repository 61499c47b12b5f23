package cache

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/task"
)

// An Entry is a task's result with its files, or else the number of tasks that a stream made.
type Entry struct {
	Result task.Result
	Chunks int
}

// An entry's file has its key's header, the content of the result's runs and files, an index, and
// a footer with the length and the checksum of the index.
type index struct {
	Entry  Entry
	Pieces []piece
}

type piece struct {
	Size int64
	Sum  uint64
	// Mode is that of a side file, which its script may have set.
	Mode fs.FileMode
}

const footerSize = 16

var errDamaged = errors.New("the entry is damaged")

// Put copies an entry in, and replaces any that has its key.
func (c Cache) Put(key Key, e Entry) error {
	if err := os.MkdirAll(c.folder, 0o777); err != nil { // Each time, since it may be deleted at any.
		return err
	}
	unfinished := filepath.Join(c.folder, fmt.Sprintf("%s.%s.unfinished", key, rand.Text()))
	file, err := os.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	err = cmp.Or(c.write(file, key, e), file.Close())
	if err == nil {
		err = os.Rename(unfinished, c.path(key))
	}
	if err != nil {
		_ = os.Remove(unfinished) // Or else RemoveUnused will.
	}
	return err
}

func (c Cache) write(w io.Writer, key Key, e Entry) error {
	if _, err := io.WriteString(w, key.header()); err != nil {
		return err
	}
	// The entry says nothing of the job that made it: neither its paths nor its costs.
	result := &e.Result
	result.Runs, result.Files = slices.Clone(result.Runs), slices.Clone(result.Files)
	result.Log, result.Elapsed, result.PeakMemory, result.Totals.MapperCPU, result.Totals.CombinerCPU = "", 0, 0, 0, 0
	var pieces []piece
	for _, file := range filesOf(result) {
		p, err := c.copyIn(w, file)
		if err != nil {
			return err
		}
		pieces, *file.path = append(pieces, p), ""
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(index{e, pieces}); err != nil {
		return err
	}
	content := encoded.Bytes()
	tail := binary.BigEndian.AppendUint64(content, uint64(len(content)))
	_, err := w.Write(binary.BigEndian.AppendUint64(tail, xxhash.Sum64(content)))
	return err
}

func (c Cache) copyIn(w io.Writer, file resultFile) (p piece, err error) {
	p.Mode = file.mode
	if file.kind == SideFile && p.Mode == 0 {
		info, err := c.files.Stat(*file.path)
		if err != nil {
			return p, err
		}
		p.Mode = info.Mode.Perm()
	}
	sum := &summer{Digest: xxhash.New()}
	err = c.files.CopyTo(io.MultiWriter(w, sum), *file.path)
	if err == nil && sum.size != file.size {
		err = fmt.Errorf("%s is not as its task left it", *file.path)
	}
	p.Size, p.Sum = sum.size, sum.Sum64()
	return p, err
}

type summer struct {
	*xxhash.Digest
	size int64
}

func (s *summer) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	return s.Digest.Write(p)
}

// A Kind is what one of a result's files is.
type Kind string

// The kinds.
const (
	Run      Kind = "run"
	Part     Kind = "part"
	SideFile Kind = "side"
)

type resultFile struct {
	kind Kind
	path *string
	size int64
	mode fs.FileMode
}

func filesOf(result *task.Result) (files []resultFile) {
	for i, run := range result.Runs {
		files = append(files, resultFile{Run, &result.Runs[i].Name, run.Size, 0})
	}
	for i, file := range result.Files {
		kind := SideFile
		if file.IsPart() {
			kind = Part
		}
		files = append(files, resultFile{kind, &result.Files[i].Path, file.Size, file.Mode})
	}
	return files
}

// Get copies an entry's files out, to the paths that place gives, and notes that it was used.
// After a miss, for whatever reason, none of them is left.
func (c Cache) Get(key Key, place func(kind Kind, number int) string) (_ Entry, found bool) {
	file, info, err := openRegular(c.path(key))
	if err != nil {
		return Entry{}, false
	}
	defer file.Close()
	stored, err := readIndex(file, info.Size())
	files := filesOf(&stored.Entry.Result)
	if err != nil || !startsWith(file, key.header()) || len(files) != len(stored.Pieces) {
		return Entry{}, false
	}
	for i, to := range files {
		*to.path = place(to.kind, i)
		if c.copyOut(file, stored.Pieces[i], to) != nil {
			_ = c.files.RemoveEach(stored.Entry.Result.Paths()[:i+1]) // Or else they go with the work folder.
			return Entry{}, false
		}
	}
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now()) // A cache that is only readable still serves.
	return stored.Entry, true
}

func readIndex(file io.ReaderAt, size int64) (stored index, err error) {
	var footer [footerSize]byte
	if _, err := file.ReadAt(footer[:], size-footerSize); err != nil {
		return stored, err
	}
	length := int64(binary.BigEndian.Uint64(footer[:]))
	if length < 0 || length > size-footerSize {
		return stored, errDamaged
	}
	// It is read twice, so that a damaged length costs no memory.
	start, sum := size-footerSize-length, xxhash.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, start, length)); err != nil || sum.Sum64() != binary.BigEndian.Uint64(footer[8:]) {
		return stored, cmp.Or(err, errDamaged)
	}
	err = gob.NewDecoder(io.NewSectionReader(file, start, length)).Decode(&stored)
	return stored, err
}

func (c Cache) copyOut(from io.Reader, p piece, to resultFile) error {
	file, err := c.files.Create(*to.path)
	if err != nil {
		return err
	}
	block, sum := memory.TakeBlock(), xxhash.New()
	defer memory.ReturnBlock(block)
	size, err := io.CopyBuffer(io.MultiWriter(file, sum), io.LimitReader(from, p.Size), block)
	if err != nil || size != p.Size || sum.Sum64() != p.Sum {
		file.Abort()
		return cmp.Or(err, errDamaged)
	}
	if err := file.Commit(); err != nil || to.kind != SideFile {
		return err
	}
	return os.Chmod(*to.path, p.Mode) // Side files are always put on this machine.
}
