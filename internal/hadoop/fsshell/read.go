package fsshell

import (
	"io"

	"github.com/mrstream/mrstream/internal/hadoop/namespace"
)

// excerpt is how much -head and -tail print.
const excerpt = 1024

func whole(size int64) (from, to int64) { return 0, size }

func (s *shell) cat(patterns []string) error { return s.print(patterns, whole) }

func (s *shell) head(patterns []string) error {
	return s.print(patterns, func(size int64) (from, to int64) { return 0, min(size, excerpt) })
}

func (s *shell) tail(patterns []string) error {
	return s.print(patterns, func(size int64) (from, to int64) { return max(size-excerpt, 0), size })
}

// print writes a range of each file to stdout.
func (s *shell) print(patterns []string, choose func(size int64) (from, to int64)) error {
	return s.read(patterns, choose, func(_ namespace.File, content io.Reader) error {
		_, err := io.Copy(s.out, content)
		return err
	})
}

func (s *shell) read(patterns []string, choose func(size int64) (from, to int64), use func(namespace.File, io.Reader) error) error {
	return s.each(patterns, func(file namespace.File) error {
		if file.IsFolder() {
			return faultAt(file.Shown, isFolder)
		}
		reader, err := s.names.Files.Open(file.Name())
		if err != nil {
			return err
		}
		defer reader.Close()
		from, to := choose(file.Attributes.Size)
		reader.Expect(from, to)
		if err := use(file, io.NewSectionReader(reader, from, to-from)); !s.stopped() {
			return err
		}
		return nil
	})
}

func (s *shell) getmerge(operands []string) error {
	last := len(operands) - 1
	target, err := s.names.Local().Resolve(operands[last])
	if err != nil {
		return err
	}
	to, err := s.look(target)
	if err != nil {
		return err
	}
	if to.IsFolder() {
		return faultAt(to.Shown, isFolder)
	}
	var files []namespace.File
	err = s.each(operands[:last], func(file namespace.File) error {
		if file.IsFolder() {
			files = append(files, s.inside(file)...)
		} else {
			files = append(files, file)
		}
		return nil
	})
	if err != nil || s.status != 0 || s.stopped() {
		return err
	}
	if err := s.names.Files.MkdirAll(to.Parent().Name()); err != nil {
		return explain(to.Shown, err)
	}
	return explain(to.Shown, s.write(to.Path, func(w io.Writer) error { return s.merge(named{w, to.Shown}, files) }))
}

func (s *shell) merge(w io.Writer, files []namespace.File) error {
	for _, file := range files {
		if file.IsFolder() || file.Attributes.Size == 0 && s.options["-skip-empty-file"] {
			continue
		}
		err := s.names.Files.CopyTo(w, file.Name())
		if err == nil && s.options["-nl"] {
			_, err = io.WriteString(w, "\n")
		}
		if err != nil {
			return explain(file.Shown, err)
		}
	}
	return nil
}
