package task

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/mrstream/mrstream/internal/output"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/tally"
)

// runToOutput runs a step's last program, and counts the records that it prints.
func (a *attempt) runToOutput(role Role, feed func(io.Writer) error) (int64, error) {
	var part *summedFile
	sink := output.NewSink(a.Step.Output, a.Program(role).Out, a.Step.Limits, a.room, func() (io.Writer, error) {
		if a.live.Stdout != nil {
			return a.live.Stdout, nil
		}
		path, file, err := a.create(a.Parts, "part")
		if err == nil {
			part = &summedFile{file: file, File: File{Path: path}}
		}
		return part, err
	})
	defer sink.Free()
	err := a.run(role, feed, sink)
	if err == nil {
		err = printedBy(role, sink.Finish())
	}
	if part != nil {
		if closeErr := part.file.Close(); err == nil {
			err = closeErr
		}
		a.result.Files = append(a.result.Files, part.File)
	}
	a.note(tally.LongRecords, sink.Skipped, "printed by the "+string(role))
	return sink.Records, err
}

// A summedFile keeps the size and checksum of what is written to it.
type summedFile struct {
	File
	file io.WriteCloser
}

func (f *summedFile) Write(p []byte) (int, error) {
	f.Size += int64(len(p))
	f.Sum = crc32.Update(f.Sum, crc32.IEEETable, p)
	if f.file == nil {
		return len(p), nil
	}
	return f.file.Write(p)
}

func sumFile(files store.Store, path, name string) (File, error) {
	summed := summedFile{File: File{Path: path, Name: name}}
	err := files.CopyTo(&summed, path)
	return summed.File, err
}

// ErrChanged is Verify's error for a file that is there, but different.
var ErrChanged = errors.New("the file has changed")

// Verify checks that a file is still as its task left it.
func (f File) Verify(files store.Store) error {
	now, err := sumFile(files, f.Path, f.Name)
	if err == nil && now != f {
		err = ErrChanged
	}
	return err
}

// sideFolder is where scripts may leave files for the output folder.
func (a *attempt) sideFolder() string { return filepath.Join(a.Parts, a.Name()+".files") }

func (a *attempt) collectSideFiles() error {
	if !a.scripts.started {
		return nil
	}
	before := len(a.result.Files)
	if err := a.collectFolder(""); err != nil || len(a.result.Files) > before {
		return err
	}
	return a.Store.Remove(a.sideFolder())
}

func (a *attempt) collectFolder(folder string) error {
	entries, err := a.Store.List(filepath.Join(a.sideFolder(), folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		switch {
		case err != nil:
		case entry.IsDir():
			err = a.collectFolder(name)
		case !entry.Type().IsRegular():
			err = fmt.Errorf("the script left %s in its output folder, where only files and folders can be kept", name)
		default:
			var file File
			file, err = sumFile(a.Store, filepath.Join(a.sideFolder(), name), name)
			a.result.Files = append(a.result.Files, file)
		}
	}
	return err
}
