package task

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"unsafe"

	"github.com/mrstream/mrstream/internal/store/stores"
)

func (a *attempt) createPart(folder string) (io.WriteCloser, error) {
	if a.live.Stdout != nil {
		return unclosed{a.live.Stdout}, nil
	}
	path, file, err := a.create(a.partFolder(), "part")
	if err != nil {
		return nil, err
	}
	return &partFile{summer{File{Path: path, Folder: folder}}, file, &a.result, a.Durable}, nil
}

// partMemory returns what the attempt keeps for each part, beside its folder's name: its path, and
// its places in two lists, which are copied as they grow.
func (a *attempt) partMemory() int64 {
	const places = int(unsafe.Sizeof(File{}) + unsafe.Sizeof(""))
	return int64(len(a.partFolder()) + len(a.Name()) + len("/.000000.part") + 2*places)
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// A partFile joins its attempt's result when it is closed. A script's output cannot be
// spliced into it, since the checksum and the counts need the bytes.
type partFile struct {
	summer
	file    *stores.Writer
	result  *Result
	durable bool
}

// syncEvery is how much of a durable part may wait in memory before the disk starts on it.
const syncEvery = 8 << 20

func (f *partFile) Write(p []byte) (int, error) {
	if f.durable && f.Size/syncEvery != (f.Size+int64(len(p)))/syncEvery {
		f.file.StartSync()
	}
	_, _ = f.summer.Write(p) // It cannot fail.
	return f.file.Write(p)
}

func (f *partFile) Close() error {
	f.result.Files = append(f.result.Files, f.File)
	return f.file.Close()
}

// A summer keeps the size and checksum of what is written to it.
type summer struct{ File }

func (s *summer) Write(p []byte) (int, error) {
	s.Size += int64(len(p))
	s.Sum = crc32.Update(s.Sum, crc32.IEEETable, p)
	return len(p), nil
}

func sumFile(files stores.Set, path, name string) (File, error) {
	summed := summer{File{Path: path, Name: name}}
	err := files.CopyTo(&summed, path)
	return summed.File, err
}

// ErrChanged is Verify's error for a file that is there, but different.
var ErrChanged = errors.New("the file has changed")

// Verify checks that a file is still as its task left it.
func (f File) Verify(files stores.Set) error {
	now, err := sumFile(files, f.Path, f.Name)
	if err == nil && (now.Size != f.Size || now.Sum != f.Sum) {
		err = ErrChanged
	}
	return err
}

// Fetch copies a file to a path on this machine, and checks that it is as its task left it.
func (f File) Fetch(files stores.Set, path string) error {
	copied, err := files.Create(path)
	if err != nil {
		return err
	}
	var now summer
	err = files.CopyTo(io.MultiWriter(copied, &now), f.Path)
	if err == nil && (now.Size != f.Size || now.Sum != f.Sum) {
		err = ErrChanged
	}
	if err := cmp.Or(err, copied.Close()); err != nil || f.Mode == 0 {
		return err
	}
	return os.Chmod(path, f.Mode)
}
