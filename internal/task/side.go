package task

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// sideFolder is where scripts may leave files for the output folder.
func (a *attempt) sideFolder() string { return filepath.Join(a.Parts, a.Name()+".files") }

// makeSideFolder renames the folder that an earlier task left empty, if there is one. Making
// and removing a folder can cost as much as the rest of a small task, and wait for the disk.
func (a *attempt) makeSideFolder() error {
	a.createdMu.Lock()
	a.created = append(a.created, a.sideFolder())
	a.createdMu.Unlock()
	if empty := a.emptyFolder; empty != "" {
		a.emptyFolder = ""
		return a.Store.Rename(empty, a.sideFolder())
	}
	return a.Store.MkdirAll(a.sideFolder())
}

func (a *attempt) collectSideFiles() error {
	if !a.scripts.started {
		return nil
	}
	if entries, err := a.Store.List(a.sideFolder()); err == nil && len(entries) == 0 {
		a.emptyFolder = a.sideFolder()
		return nil
	}
	return a.collectFolder("")
}

func (a *attempt) collectFolder(folder string) error {
	entries, err := a.Store.List(filepath.Join(a.sideFolder(), folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name)
		switch {
		case err != nil:
		case entry.Type.IsDir():
			err = a.collectFolder(name)
		case !entry.Type.IsRegular():
			err = fmt.Errorf("the script left %s in its output folder, where only files and folders can be kept", name)
		default:
			var file File
			file, err = sumFile(a.Store, filepath.Join(a.sideFolder(), name), name)
			a.result.Files = append(a.result.Files, file)
		}
	}
	return err
}
