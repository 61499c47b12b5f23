package task

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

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
