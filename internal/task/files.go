package task

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/mrstream/mrstream/internal/output"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

// runToOutput runs a step's last program, and counts the records that it prints.
func (a *attempt) runToOutput(role Role, feed func(io.Writer) error) (int64, error) {
	sink := output.NewSink(a.Step.Output, output.Task{
		Wire: a.Program(role).Out, Limits: a.Step.Limits, Room: a.room, Create: a.createPart, Scratch: a.routeScratch(),
	})
	defer sink.Free()
	drop, err := a.dropsOutput(role)
	switch {
	case err != nil:
	case drop:
		err = a.runAndDrop(role, feed)
	default:
		err = a.run(role, feed, sink)
	}
	if err == nil {
		err = printedBy(role, sink.Finish())
	}
	a.note(tally.LongRecords, sink.Skipped, "printed by the "+string(role))
	return sink.Records, err
}

func (a *attempt) dropsOutput(role Role) (bool, error) {
	if role != Reducer || !a.Step.Scripts.DropEmpty || a.Program(role).Command == "" {
		return false, nil
	}
	return a.partitionIsEmpty()
}

// runAndDrop runs a program of which only the exit status counts.
func (a *attempt) runAndDrop(role Role, feed func(io.Writer) error) error {
	var start []byte
	err := a.run(role, feed, record.WriterFunc(func(p []byte) error {
		start = append(start, p[:min(len(p), 200-len(start))]...)
		return nil
	}))
	if len(start) > 0 {
		line, _, _ := bytes.Cut(start, []byte("\n"))
		a.note(tally.DroppedOutput, 1, text.Excerpt(line))
	}
	a.result.Counters = nil
	return err
}

// routeScratch lends a router what the task doesn't use: a reducer's merge is over
// before the router's begins, and a map task that writes output sorts nothing.
func (a *attempt) routeScratch() output.Scratch {
	scratch := output.Scratch{Merge: sortspill.MergeOptions{
		FanIn: a.Share.OpenFiles - taskFiles, Open: OpenRun(a.ctx, a.Store), Create: a.createRun, Remove: a.Store.Remove,
	}}
	if a.Step.RemoteRuns {
		// Each open run has a connection, and so few fit in the task's overhead.
		scratch.Merge.FanIn = min(scratch.Merge.FanIn, 16)
	}
	if a.ID.Reduce {
		scratch.Merge.Memory = int(a.spare)
	} else {
		scratch.Spare = max(a.spare-leastArena, 0)
	}
	return scratch
}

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

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// A partFile joins its attempt's result when it is closed.
type partFile struct {
	summer
	file    *store.File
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

func sumFile(files store.Store, path, name string) (File, error) {
	summed := summer{File{Path: path, Name: name}}
	err := files.CopyTo(&summed, path)
	return summed.File, err
}

// ErrChanged is Verify's error for a file that is there, but different.
var ErrChanged = errors.New("the file has changed")

// Verify checks that a file is still as its task left it.
func (f File) Verify(files store.Store) error {
	now, err := sumFile(files, f.Path, f.Name)
	if err == nil && (now.Size != f.Size || now.Sum != f.Sum) {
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
