package deps

import (
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/system/program"
)

// A Change is a file that is no longer as [Take] saw it, even if an edit has been undone since.
type Change struct {
	Name string
	// Mixed is set if tasks may have used different versions: other content was seen in a
	// script, or in a file that the command only reads.
	Mixed bool
}

// Changed looks at the files that the command runs or names. One that was absent counts only
// if the command would read it, since it may be the command's log. It is safe for concurrent use.
func (s Snapshot) Changed() (changes []Change) {
	for _, list := range [][]*watched{s.scripts, s.data} {
		for _, file := range list {
			if edited, differs := file.look(); edited {
				changes = append(changes, Change{file.name, differs})
			}
		}
	}
	for _, folder := range s.folders {
		if folder.changed() {
			changes = append(changes, Change{folder.name, true})
		}
	}
	return changes
}

// Begin is called just before the command first runs. Its data may have been made by an earlier
// command of the job, and what happened to it until now mixes no versions.
func (s Snapshot) Begin() {
	for _, file := range s.data {
		file.look()
		file.forgetContent()
	}
	for _, file := range s.scratch {
		file.stat, file.edited = statOf(file.path), false
	}
}

// Absent returns the names in the command that were no file's when [Take] looked.
func (s Snapshot) Absent() []string { return s.absent }

// StillAbsent returns those of [Snapshot.Absent] that are no file's now either.
func (s Snapshot) StillAbsent() (names []string) {
	for _, name := range s.absent {
		if _, exists := statFile(name); !exists {
			names = append(names, name)
		}
	}
	return names
}

// Overwritten returns the files below the current folder that have changed since
// [Snapshot.Begin], and that the command truncates, or both writes and reads.
func (s Snapshot) Overwritten() (names []string) {
	for _, file := range s.scratch {
		if edited, _ := file.look(); edited {
			names = append(names, file.name)
		}
	}
	return names
}

// A watched file is looked at again while the job runs.
type watched struct {
	name, path string
	// touched is set if the command itself runs touch, chmod or the like on it.
	touched bool
	// compared is set if its content should stay the same, and so is worth comparing.
	compared bool
	// suspects are scripts that may write it, if they have its name in their text.
	suspects []string

	mu              sync.Mutex
	digest          string
	stat            unix.Stat_t
	edited, differs bool
}

// statOf returns zeros for anything but a regular file.
func statOf(path string) (stat unix.Stat_t) {
	if isPerProcess(path) || unix.Stat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return unix.Stat_t{}
	}
	return stat
}

// look reports whether the file may have had other content at any time, and whether that was seen.
func (w *watched) look() (edited, differs bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.differs || w.edited && !w.compared {
		return true, w.differs
	}
	was, now := w.stat, statOf(w.path)
	w.stat = now
	rewritten := now.Ino != was.Ino || now.Size != was.Size || now.Mtim != was.Mtim
	if !rewritten && now.Ctim == was.Ctim {
		return w.edited, false
	}
	// Only the ctime shows an edit that was undone with cp -p or mv. But a new mode, owner
	// or link moves it too.
	explained := w.touched || !rewritten && (now.Mode != was.Mode || now.Uid != was.Uid || now.Gid != was.Gid || now.Nlink != was.Nlink)
	same := w.sameContent()
	w.edited = w.edited || !explained || !same
	if !same && w.compared {
		w.compared = !w.mayBeWrittenByScript()
		w.differs = w.compared
	}
	return w.edited, w.differs
}

func (w *watched) sameContent() bool {
	info, ok := statFile(w.path)
	return ok && w.digest == sizeAndTime(info) || w.digest == Digest(w.path)
}

func (w *watched) mayBeWrittenByScript() bool {
	for _, script := range w.suspects {
		if program.Contains(script, maxSearched, filepath.Base(w.path)) {
			return true
		}
	}
	return false
}

func (w *watched) forgetContent() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.differs {
		w.digest, w.differs = Digest(w.path), false
	}
}
