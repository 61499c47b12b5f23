package batch

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// An ownDisk is the folder of a node that shares no disk with the submitter. It holds the shipped
// files, and whatever a task must have on a disk while it runs.
type ownDisk struct {
	path string
	// runs has the copies that all the batch's tasks may read.
	runs []fileCopy
}

// openOwnDisk makes one in the current folder, and puts the paths of a shared file in it.
func openOwnDisk(files stores.Set, common *shared) (*ownDisk, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(here, "mrstream-")
	if err != nil {
		return nil, fmt.Errorf("tasks need a current folder that they can write in: %w", err)
	}
	d, root := &ownDisk{path, common.Copies}, filepath.Join(path, "shipped")
	if err := errors.Join(os.Mkdir(root, 0o777), os.Mkdir(d.own(), 0o777)); err != nil {
		return nil, err
	}
	packed, err := files.Open(common.Mirror)
	if err == nil {
		defer packed.Close()
		err = stage.UnpackMirror(bufio.NewReader(packed), root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot fetch the shipped files: %w", err)
	}
	common.Dir = root + common.Dir
	if scripts := &common.Step.Scripts; scripts.Dir != "" {
		scripts.Dir = root + scripts.Dir
	}
	return d, nil
}

func (d *ownDisk) own() string { return filepath.Join(d.path, "tasks") }

func (d *ownDisk) remove() {
	_ = os.RemoveAll(d.path) // The cluster discards the node's folder.
}

// adapt returns the spec and the stores with which a task runs here. Its parts go straight to a store.
func (d *ownDisk) adapt(t numberedTask, files stores.Set) (task.Spec, stores.Set) {
	spec := t.Spec
	spec.Parts, spec.Logs = d.own(), d.own()
	if !spec.Step.StagesParts {
		spec.Step = new(*spec.Step)
		spec.Step.StagesParts, spec.Staging = true, spec.Scratch
	}
	copies := slices.Concat(d.runs, t.Copies)
	for _, split := range spec.Splits {
		if file := split.File; split.Chunk != nil && stores.TraitsOf(file.Path).OnThisMachine {
			// The task reads only the chunk, but checks the size of the file that it was cut from.
			copies = append(copies, fileCopy{Path: file.Path, Size: file.Size})
		}
	}
	return spec, withCopies(files, copies)
}

// send moves what a task has left on the disk to the store: its log, and its scripts' side files.
func (d *ownDisk) send(files stores.Set, spec task.Spec, result *task.Result) error {
	move := func(path *string, name string) error {
		local := *path
		*path = stores.Join(spec.Scratch, name)
		if err := files.Link(local, *path); err != nil {
			return err
		}
		return os.Remove(local)
	}
	if result.Log != "" {
		if err := move(&result.Log, filepath.Base(result.Log)); err != nil {
			result.Log = ""
			return err
		}
	}
	return inParallel(len(result.Files), func(i int) error {
		file := &result.Files[i]
		if !stores.TraitsOf(file.Path).OnThisMachine {
			return nil
		}
		info, err := os.Stat(file.Path)
		if err != nil {
			return err
		}
		file.Mode = cmp.Or(info.Mode().Perm(), 0o400)
		return move(&file.Path, fmt.Sprintf("%s.%d.side", spec.Name(), i))
	})
}

// fetchLog brings a task's log to the work folder, where users are told to look for it.
func fetchLog(files stores.Set, spec task.Spec, result *task.Result) {
	if stores.TraitsOf(result.Log).OnThisMachine || spec.Logs == "" {
		return
	}
	local := filepath.Join(spec.Logs, filepath.Base(result.Log))
	if files.Link(result.Log, local) == nil { // Otherwise showing it says what is wrong.
		result.Log = local
	}
}
