// Package workdir keeps a job's work folder: its lock, its scratch space, the journal
// of finished tasks from which it can resume, and the failed task for replay.
package workdir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/s3"
	"github.com/mrstream/mrstream/internal/store"
)

// version covers all that a work folder holds, the layout of runs included.
const version = 1

const (
	lockName     = "lock"
	manifestName = "manifest.json"
	journalName  = "journal.jsonl"
	failureName  = "failure.gob"
	// prefix starts the name of each folder made in a shared temporary folder.
	prefix = "mrstream-"
	// scratchPrefix hides the folder, or a job whose input holds --tmp-dir would read it.
	scratchPrefix = "." + prefix + "scratch-"
)

// A Folder is an open, locked work folder.
type Folder struct {
	// Path is absolute, and Name is how the user would write it.
	Path, Name string
	// Scratch, Parts and Logs are local folders where tasks write.
	Scratch, Parts, Logs string
	// Runs takes sorted runs and chunks. It is Scratch, or a URL.
	Runs string
	// Staging is the URL that takes the parts of an output in S3, once that is claimed.
	Staging string
	// Outdated is set if the folder held the work of another version.
	Outdated bool

	store    store.Store
	lock     *os.File
	manifest manifest
	journal  *store.File
	claim    *s3.Claim
	// inherited is set while the folder answers for what an earlier job left in S3.
	inherited bool
}

// The manifest's two fields keep their meaning in every version, so that any version
// can clear another's work.
type manifest struct {
	Version int
	// Scratch lists the job's folders elsewhere.
	Scratch []string `json:",omitempty"`
}

// For returns the path of an output's work folder.
func For(output string) string {
	if store.IsURL(output) {
		return forURL(output)
	}
	parent, name := filepath.Split(filepath.Clean(output))
	return filepath.Join(parent, "."+name+".work")
}

// Open locks the work folder with the given name, and makes it if need be.
func Open(files store.Store, name string) (*Folder, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path, Name: name, store: files, Parts: filepath.Join(path, "parts"), Logs: filepath.Join(path, "logs")}
	if err := f.acquire(); err != nil {
		return nil, err
	}
	if err := f.readManifest(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// privatePrefix starts the name of a private work folder. In the current folder it is
// hidden, or a later job would take its files for input.
func privatePrefix(parent string) string {
	if parent == "." {
		return "." + prefix + "work-"
	}
	return prefix + "work-"
}

// OpenPrivate makes a work folder, in parent, that only its user can enter.
func OpenPrivate(files store.Store, parent string) (*Folder, error) {
	path, err := os.MkdirTemp(parent, privatePrefix(parent))
	if err != nil && parent == "." {
		return nil, fmt.Errorf("cannot make a work folder: %w; start the job in a folder that you can write in, or give it an output", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a work folder: %w; set TMPDIR to a folder that you can write in", err)
	}
	f, err := Open(files, path)
	if err != nil {
		_ = os.RemoveAll(path) // It holds nothing.
	}
	return f, err
}

func (f *Folder) file(name string) string { return filepath.Join(f.Path, name) }

func (f *Folder) readManifest() error {
	content, err := f.store.ReadFile(f.file(manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		f.Outdated = json.Unmarshal(content, &f.manifest) != nil || f.manifest.Version != version
		f.inherited = slices.ContainsFunc(f.manifest.Scratch, store.IsURL)
	}
	return err
}

// Prepare makes the folders that tasks write in. Runs go in tmpDir, if that is set.
func (f *Folder) Prepare(tmpDir string) (err error) {
	f.Scratch = f.file("scratch")
	if f.Runs = f.Scratch; tmpDir != "" {
		if f.Runs = store.Join(tmpDir, scratchPrefix+strings.ToLower(rand.Text()[:12])); store.IsURL(tmpDir) {
			f.Runs = strings.TrimSuffix(s3.Folder(f.Runs), "/")
			err = f.tryWriting(f.Runs)
		} else {
			f.Runs, err = filepath.Abs(f.Runs)
			f.Scratch = f.Runs
		}
		if err != nil {
			return errTmpDir(err)
		}
		f.manifest.Scratch = append(f.manifest.Scratch, f.Runs)
	}
	if f.Staging != "" && !slices.Contains(f.manifest.Scratch, f.Staging) {
		f.manifest.Scratch = append(f.manifest.Scratch, f.Staging)
	}
	// The manifest comes first, so that no kill leaves a folder that nothing names.
	f.manifest.Version = version
	if err := f.writeJSON(manifestName, f.manifest); err != nil {
		return err
	}
	if tmpDir != "" && !store.IsURL(tmpDir) {
		if err = os.MkdirAll(tmpDir, 0o777); err == nil {
			err = os.Mkdir(f.Scratch, 0o700)
		}
		if err != nil {
			return errTmpDir(err)
		}
	}
	for _, folder := range []string{f.Scratch, f.Parts, f.Logs} {
		if err := f.store.MkdirAll(folder); err != nil {
			return err
		}
	}
	return f.store.Remove(f.file(failureName))
}

func errTmpDir(err error) error {
	return fmt.Errorf("cannot use the temporary folder: %w; give another with --tmp-dir", err)
}

func (f *Folder) writeJSON(name string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.store.WriteFile(f.file(name), content)
}

// elsewhere returns the job's folders outside the work folder. Only a name that
// Prepare could have made is trusted, since these folders get removed.
func (f *Folder) elsewhere() []string {
	return slices.DeleteFunc(slices.Clone(f.manifest.Scratch), func(path string) bool {
		name := filepath.Base(path)
		return !strings.HasPrefix(name, scratchPrefix) && (!store.IsURL(path) || !strings.HasPrefix(name, prefix+"parts-"))
	})
}

// Holds reports whether a path lies in one of the job's folders.
func (f *Folder) Holds(path string) bool {
	return slices.ContainsFunc(append(f.elsewhere(), f.Path), func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
}

// IsUnused reports whether the folder has no finished work, no failure to replay, and
// nothing of an earlier job's in S3.
func (f *Folder) IsUnused() bool {
	_, journal := os.Lstat(f.file(journalName))
	_, failure := os.Lstat(f.file(failureName))
	return errors.Is(journal, fs.ErrNotExist) && errors.Is(failure, fs.ErrNotExist) && !f.inherited
}

// Sweep removes what tasks have written, except logs and the given files.
func (f *Folder) Sweep(keep []string) error {
	kept := map[string]bool{}
	for _, path := range keep {
		for ; !kept[path]; path = filepath.Dir(path) {
			kept[path] = true
		}
	}
	for _, folder := range append([]string{f.file("scratch"), f.Parts}, f.elsewhere()...) {
		if store.IsURL(folder) {
			if err := f.store.Objects.Prune(folder, func(name string) bool { return kept[folder+"/"+name] }); err != nil {
				return err
			}
			continue
		}
		entries, err := f.store.List(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); !kept[path] {
				if err := f.store.Remove(path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Clear removes all earlier work.
func (f *Folder) Clear() error {
	f.closeJournal()
	entries, err := f.store.List(f.Path)
	if err != nil {
		return err
	}
	paths := f.elsewhere()
	for _, entry := range entries {
		if name := entry.Name(); name != lockName && name != manifestName && name != journalName {
			paths = append(paths, f.file(name))
		}
	}
	// The journal and the manifest go last, to explain whatever a kill leaves.
	for _, path := range append(paths, f.file(journalName), f.file(manifestName)) {
		if err := f.removeWhole(path); err != nil {
			return err
		}
	}
	f.manifest, f.inherited = manifest{}, false
	return nil
}

// Remove removes the folder, and closes it.
func (f *Folder) Remove() error {
	defer f.Close()
	if err := f.Clear(); err != nil {
		return err
	}
	if err := f.release(); err != nil {
		return err
	}
	if err := f.store.Remove(f.file(lockName)); err != nil {
		return err
	}
	// The folder is free from here on: if it is not empty, another job has taken it. Over
	// NFS the lock lingers under another name until it is closed.
	f.Close()
	_ = os.Remove(f.Path)
	return nil
}

// Close unlocks the folder and leaves it as it is.
func (f *Folder) Close() {
	f.closeJournal()
	_ = f.release() // A claim that is left dies by itself.
	f.lock.Close()
}

// Size returns the bytes that the job's folders hold.
func (f *Folder) Size() (size int64) {
	for _, folder := range append(f.elsewhere(), f.Path) {
		if store.IsURL(folder) {
			_ = f.store.Objects.Cleanup().List(folder+"/", func(object s3.Object) bool {
				size += object.Size
				return true
			})
			continue
		}
		_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error { // What cannot be read is not counted.
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					size += info.Size()
				}
			}
			return nil
		})
	}
	return size
}
