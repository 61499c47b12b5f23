package stores

import (
	"io"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
)

// Open opens a file for reading. A missing one may fail only the first read.
func (s Set) Open(name string) (store.Reader, error) { return s.OpenVersion(name, "") }

// OpenVersion is Open, with reads that keep to that version if the store pins versions.
func (s Set) OpenVersion(name, version string) (store.Reader, error) {
	return s.For(name).Open(s.Context(), name, version)
}

// A Writer is an io.WriteCloser whose Close commits.
type Writer struct{ store.Writer }

func (w *Writer) Close() error { return w.Commit() }

// Create makes a file, or replaces one.
func (s Set) Create(name string) (*Writer, error) {
	writer, err := s.For(name).Create(s.Context(), name)
	if err != nil {
		return nil, err
	}
	return &Writer{writer}, nil
}

// ReadFile returns a small file's content.
func (s Set) ReadFile(name string) ([]byte, error) {
	file, err := s.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// CopyTo writes a file's content to w.
func (s Set) CopyTo(w io.Writer, name string) error {
	file, err := s.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	block := memory.TakeBlock()
	defer memory.ReturnBlock(block)
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, block) // A local file's WriteTo would allocate a buffer of its own.
	return err
}

// WriteFile replaces a small file in one step.
func (s Set) WriteFile(name string, content []byte) error {
	write := func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
	if !TraitsOf(name).OnThisMachine {
		return s.Fill(name, write)
	}
	if err := s.Fill(name+".new", write); err != nil {
		return err
	}
	return s.Rename(name+".new", name)
}

// Link gives a file a second name in the cheapest way there is, which may move it. Between stores it copies.
func (s Set) Link(from, to string) error {
	if linker, ok := store.As[store.Linker](s.For(to)); ok && kindOf(from) == kindOf(to) {
		return linker.Link(s.Context(), from, to)
	}
	return s.Fill(to, func(w io.Writer) error { return s.CopyTo(w, from) })
}

// Fill makes a file of all that write writes, or none.
func (s Set) Fill(name string, write func(io.Writer) error) error {
	file, err := s.Create(name)
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		file.Abort()
		return err
	}
	return file.Commit()
}
