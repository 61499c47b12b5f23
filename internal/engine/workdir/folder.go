// Package workdir keeps a job's work folder: its lock, its scratch space, the journal
// of finished tasks from which it can resume, and the failed task for replay.
package workdir

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// Version covers all that a work folder holds, the layout of runs included.
const Version = 5

const (
	lockName     = "lock"
	manifestName = "manifest.json"
	journalName  = "journal.jsonl"
	failureName  = "failure.gob"
	scratchName  = "scratch"
	// prefix starts the name of each folder made in a shared temporary folder.
	prefix = "mrstream-"
	// scratchPrefix hides the folder, or a job whose input holds --tmp-dir would read it.
	scratchPrefix = "." + prefix + "scratch-"
	stagingPrefix = prefix + "parts-"
)

// A Folder is an open, locked work folder.
type Folder struct {
	// Path is absolute, and Name is how the user would write it.
	Path, Name string
	// Scratch, Parts and Logs are local folders where tasks write.
	Scratch, Parts, Logs string
	// Runs takes sorted runs and chunks. It is Scratch, or a URL.
	Runs string
	// Staging is the URL that takes the parts of an output on another machine, once that is claimed.
	Staging string
	// Outdated is set if the folder held the work of another version.
	Outdated bool

	store      stores.Set
	lock       *os.File
	holderFile string
	manifest   manifest
	claim      store.Claim
	// inherited is set while the folder answers for what an earlier job left on another machine.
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
	if !stores.TraitsOf(output).OnThisMachine {
		return forURL(output)
	}
	parent, name := filepath.Split(filepath.Clean(output))
	return filepath.Join(parent, "."+name+".work")
}

// Open locks the work folder with the given name, and makes it if need be.
func Open(files stores.Set, name string) (*Folder, error) {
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

func (f *Folder) file(name string) string { return filepath.Join(f.Path, name) }

// Journal returns the path of the journal of finished tasks.
func (f *Folder) Journal() string { return f.file(journalName) }

// IsThisVersion reports whether the folder holds work that this version of mrstream can read.
func (f *Folder) IsThisVersion() bool { return f.manifest.Version == Version }

func (f *Folder) readManifest() error {
	content, err := f.store.ReadFile(f.file(manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		f.Outdated = json.Unmarshal(content, &f.manifest) != nil || f.manifest.Version != Version
		f.inherited = slices.ContainsFunc(f.manifest.Scratch, func(folder string) bool { return !stores.TraitsOf(folder).OnThisMachine })
	}
	return err
}

// Prepare makes the folders that tasks write in. Runs go in tmpDir, if that is set.
func (f *Folder) Prepare(tmpDir string) error {
	if commit.IsInside(f.Path, tmpDir) {
		tmpDir = "" // Runs have a place there already.
	}
	if err := f.placeRuns(tmpDir); err != nil {
		return errTmpDir(err)
	}
	if f.Staging != "" && !slices.Contains(f.manifest.Scratch, f.Staging) {
		f.manifest.Scratch = append(f.manifest.Scratch, f.Staging)
	}
	// The manifest comes first, so that no kill leaves a folder that nothing names.
	if err := f.writeManifest(); err != nil {
		return err
	}
	if tmpDir != "" && stores.TraitsOf(tmpDir).OnThisMachine {
		if err := cmp.Or(os.MkdirAll(tmpDir, 0o777), os.Mkdir(f.Scratch, 0o700)); err != nil {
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

// placeRuns chooses Scratch and Runs.
func (f *Folder) placeRuns(tmpDir string) (err error) {
	f.Scratch, f.Runs = f.file(scratchName), f.file(scratchName)
	if tmpDir == "" {
		return nil
	}
	own := stores.Join(tmpDir, scratchPrefix+strings.ToLower(rand.Text()[:12]))
	if !stores.TraitsOf(own).OnThisMachine {
		f.Runs = stores.Clean(own)
		// A resumed job goes on in its folder, where its inputs may have been uploaded.
		if i := slices.IndexFunc(f.manifest.Scratch, func(kept string) bool {
			return strings.HasPrefix(kept, stores.Join(stores.Clean(tmpDir), scratchPrefix))
		}); i >= 0 {
			f.Runs = f.manifest.Scratch[i]
			return nil
		}
		err = f.tryWriting(f.Runs)
	} else {
		f.Runs, err = filepath.Abs(own)
		f.Scratch = f.Runs
	}
	if err == nil {
		f.manifest.Scratch = append(f.manifest.Scratch, f.Runs)
	}
	return err
}

func errTmpDir(err error) error {
	return fmt.Errorf("cannot use the temporary folder: %w; give another with --tmp-dir", err)
}

func (f *Folder) writeManifest() error {
	f.manifest.Version = Version
	content, err := json.Marshal(f.manifest)
	if err != nil {
		return err
	}
	return f.store.WriteFile(f.file(manifestName), content)
}

// elsewhere returns the job's folders outside the work folder. Only a name that
// Prepare could have made is trusted, since these folders get removed.
func (f *Folder) elsewhere() []string {
	return slices.DeleteFunc(slices.Clone(f.manifest.Scratch), func(path string) bool {
		name := filepath.Base(path)
		ours := strings.HasPrefix(name, scratchPrefix) || !stores.TraitsOf(path).OnThisMachine && strings.HasPrefix(name, stagingPrefix)
		return !ours
	})
}

// Remote returns the folders that the job has made on other machines.
func (f *Folder) Remote() (folders []string) {
	for _, path := range f.elsewhere() {
		traits := stores.TraitsOf(path)
		if traits.HasFolders && strings.HasPrefix(filepath.Base(path), stagingPrefix) {
			path = strings.TrimSuffix(commit.Beside(path, ""), "/")
		}
		if !traits.OnThisMachine {
			folders = append(folders, path)
		}
	}
	return folders
}

// RemoteScratch returns the job's folders below each --tmp-dir that was on another machine.
func (f *Folder) RemoteScratch() []string {
	return slices.DeleteFunc(f.elsewhere(), func(path string) bool {
		return stores.TraitsOf(path).OnThisMachine || !strings.HasPrefix(filepath.Base(path), scratchPrefix)
	})
}

// Holds reports whether a path lies in one of the job's folders.
func (f *Folder) Holds(path string) bool {
	return slices.ContainsFunc(append(f.elsewhere(), f.Path), func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
}

// IsUnused reports whether the folder has no finished work, no failure to replay, and
// nothing of an earlier job's on another machine.
func (f *Folder) IsUnused() bool {
	_, journal := os.Lstat(f.file(journalName))
	_, failure := os.Lstat(f.file(failureName))
	return errors.Is(journal, fs.ErrNotExist) && errors.Is(failure, fs.ErrNotExist) && !f.inherited
}

// Sweep removes what tasks have written, except logs and the given files and folders.
func (f *Folder) Sweep(keep []string) error {
	kept := map[string]bool{}
	for _, path := range keep {
		for ; !kept[path]; path = filepath.Dir(path) {
			kept[path] = true
		}
	}
	for _, folder := range append([]string{f.file(scratchName), f.Parts}, f.elsewhere()...) {
		isKept := func(name string) bool {
			top, _, _ := strings.Cut(name, "/") // A store without folders lists all depths.
			return kept[stores.Join(folder, name)] || kept[stores.Join(folder, top)]
		}
		if err := f.store.Prune(folder, isKept); err != nil {
			return err
		}
	}
	return nil
}

// Clear removes all earlier work.
func (f *Folder) Clear() error {
	entries, err := f.store.List(f.Path)
	if err != nil {
		return err
	}
	paths := f.elsewhere()
	for _, entry := range entries {
		if name := entry.Name; name != lockName && name != manifestName && name != journalName && !strings.HasPrefix(name, holderPrefix) {
			paths = append(paths, f.file(name))
		}
	}
	// The journal and the manifest go last, to explain whatever a kill leaves.
	for _, path := range append(paths, f.file(journalName), f.file(manifestName)) {
		if err := f.store.RemoveFolder(path); err != nil {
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
	_ = f.release() // A claim that is left dies by itself.
	f.unlock()
}

// Size returns the bytes that the job's folders hold.
func (f *Folder) Size() (size int64) {
	for _, folder := range append(f.elsewhere(), f.Path) {
		for file := range f.store.Cleanup(folder).Scan(folder + "/") { // What cannot be read has no size.
			size += file.Size
		}
	}
	return size
}
