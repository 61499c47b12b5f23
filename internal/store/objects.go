package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mrstream/mrstream/internal/store/s3"
)

// What an object that is open for writing or for reading holds.
const (
	UploadMemory   = s3.UploadMemory
	DownloadMemory = s3.DownloadMemory
)

// IsURL reports whether a path names an object.
func IsURL(path string) bool { return s3.IsURL(path) }

// Join is filepath.Join, but leaves a URL's slashes and dots alone.
func Join(folder, name string) string {
	if IsURL(folder) {
		return strings.TrimRight(folder, "/") + "/" + name
	}
	return filepath.Join(folder, name)
}

// With returns a store whose requests end with the context. Removals get a moment more.
func (s Store) With(ctx context.Context) Store {
	s.Objects = s.Objects.With(ctx)
	return s
}

// OpenVersion opens a file for reading. The reads of an object fail unless it has that version.
func (s Store) OpenVersion(path, version string) (*File, error) {
	file, err := s.Open(path)
	if err == nil && IsURL(path) {
		file.file = download{Reader: s.Objects.Open(path, version)}
	}
	return file, err
}

// Expect says that [from, to) is about to be read in order, which saves an object requests and bytes.
func (f *File) Expect(from, to int64) {
	if object, ok := f.file.(download); ok {
		object.Expect(from, to)
	}
}

func (s Store) openObject(url string, flag int) (handle, error) {
	if flag == os.O_RDONLY {
		return download{Reader: s.Objects.Open(url, "")}, nil
	}
	if flag&os.O_TRUNC == 0 {
		return nil, errors.ErrUnsupported
	}
	writer, err := s.Objects.Create(url)
	return upload{Writer: writer}, err
}

type download struct{ *s3.Reader }

func (download) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }
func (download) Sync() error               { return nil }

type upload struct{ *s3.Writer }

func (upload) Read([]byte) (int, error)          { return 0, errors.ErrUnsupported }
func (upload) ReadAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }
func (upload) Sync() error                       { return errors.ErrUnsupported }

func (s Store) copyToObject(from, to string) error {
	if IsURL(from) {
		return s.Objects.Copy(from, to)
	}
	source, err := s.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	object, err := s.Objects.Create(to)
	if err != nil {
		return err
	}
	if _, err := io.Copy(object, source); err != nil {
		object.Abort()
		return err
	}
	return object.Close()
}
