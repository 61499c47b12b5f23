package store

import (
	"io"
	"os"
)

// A File is open for reading or for writing.
type File struct {
	store Store
	path  string
	file  handle
}

type handle interface {
	io.ReadWriteCloser
	io.ReaderAt
	Sync() error
}

func (s Store) open(op, path string, flag int) (*File, error) {
	if err := s.fault(op, path); err != nil {
		return nil, err
	}
	var file handle
	var err error
	if IsURL(path) {
		file, err = s.openObject(path, flag)
	} else {
		file, err = os.OpenFile(path, flag, 0o666)
	}
	if err != nil {
		return nil, err
	}
	return &File{s, path, file}, nil
}

// Open opens a file for reading. A missing object is noticed by the first read.
func (s Store) Open(path string) (*File, error) { return s.open("open", path, os.O_RDONLY) }

// Create opens a new or emptied file for writing. An object appears when it is closed.
func (s Store) Create(path string) (*File, error) {
	return s.open("create", path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
}

// Append opens a file for writing at its end, and creates it if need be.
func (s Store) Append(path string) (*File, error) {
	return s.open("append to", path, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
}

func (f *File) Read(p []byte) (int, error) {
	if err := f.store.fault("read", f.path); err != nil {
		return 0, err
	}
	return f.file.Read(p)
}

func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.store.fault("read", f.path); err != nil {
		return 0, err
	}
	return f.file.ReadAt(p, offset)
}

func (f *File) Write(p []byte) (int, error) {
	if err := f.store.fault("write", f.path); err != nil {
		n, _ := f.file.Write(p[:len(p)/2]) // As a disk that fills up does.
		return n, err
	}
	return f.file.Write(p)
}

// Local returns the system's file, or nil for an object.
func (f *File) Local() *os.File {
	local, _ := f.file.(*os.File)
	return local
}

// Uncache says that [from, to) will not be read again.
func (f *File) Uncache(from, to int64) {
	if local := f.Local(); local != nil {
		uncache(int(local.Fd()), from, to-from)
	}
}

// StartSync sends what was written on its way to the disk, so that a later Sync has less to wait for.
func (f *File) StartSync() {
	if local := f.Local(); local != nil {
		startWriteback(int(local.Fd()))
	}
}

// Sync returns once what was written is on the disk.
func (f *File) Sync() error {
	if err := f.store.fault("sync", f.path); err != nil {
		return err
	}
	return f.file.Sync()
}

func (f *File) Close() error {
	if err := f.file.Close(); err != nil {
		return err
	}
	return f.store.fault("close", f.path)
}
