package deps

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/system/program"
)

// These limits bound the time before a job's first task. What lies beyond them is reported.
const (
	maxFiles     = 1000
	maxBytes     = 16 << 20 // hashed, and as many again read as code
	maxSteps     = 50_000   // files looked for, words expanded and folder entries listed
	maxDepth     = 16       // of scripts, functions and wrappers inside each other
	maxUnchecked = 8
)

// A finder collects a Snapshot. Paths are as the caller would open them.
type finder struct {
	Snapshot
	cwd   string
	files map[string]*file // by absolute path

	steps, hashed, read int
	followed            map[string]bool
	// handedOn has the base names that are given to programs which may write to them.
	handedOn map[string]bool
}

type file struct {
	names   []string // its keys in Digests
	use     use
	script  *watched
	stat    unix.Stat_t // from before its digest
	certain bool        // it is named or run, and not just guessed at
	// relative and absolute say which kinds of path lead to it. A search of PATH is no absolute one.
	relative, absolute bool

	read, written, truncated, touched bool
	// writtenAs is the name that it is written by, if that lies below the current folder.
	writtenAs string
}

func newFinder() *finder {
	cwd, _ := os.Getwd() // Without it, paths stay relative.
	return &finder{Snapshot: Snapshot{Digests: map[string]string{}}, cwd: cwd, files: map[string]*file{}, followed: map[string]bool{}, handedOn: map[string]bool{}}
}

func (f *finder) finish() Snapshot {
	for path, file := range f.files {
		if file.use >= perhapsRun && !program.IsSystem(path) {
			f.code = append(f.code, path)
		}
		if !file.certain {
			f.guesses = append(f.guesses, file.names...)
		}
		if file.written && file.script == nil {
			for _, name := range file.names {
				delete(f.Digests, name)
			}
		}
	}
	f.watch()
	f.Snapshot.files = f.listFiles()
	return f.Snapshot
}

// cannotFollow adds a phrase to Unchecked.
func (f *finder) cannotFollow(phrase string) {
	phrase = strings.Join(strings.Fields(strings.ReplaceAll(phrase, unknown, "")), " ")
	if letters := []rune(phrase); len(letters) > 80 {
		phrase = string(letters[:77]) + "..."
	}
	if len(f.Unchecked) >= maxUnchecked {
		phrase = "more"
	}
	if !slices.Contains(f.Unchecked, phrase) {
		f.Unchecked = append(f.Unchecked, phrase)
	}
}

const tooMuch = "some files, of which there are too many"

// spend reports whether n more steps may be taken.
func (f *finder) spend(n int) bool {
	spent := f.steps > maxSteps
	f.steps += n
	if !spent && f.steps > maxSteps {
		f.cannotFollow(tooMuch)
	}
	return f.steps <= maxSteps
}

// firstTime reports whether these keys are new.
func (f *finder) firstTime(keys ...string) bool {
	key := digestText(strings.Join(keys, "\x00"))
	seen := f.followed[key]
	f.followed[key] = true
	return !seen
}

// under returns the path of name, seen from a folder. It keeps "..", which may follow a link.
func under(folder, name string) string {
	if folder == "" || folder == "." || filepath.IsAbs(name) {
		return name
	}
	if path := folder + "/" + name; strings.Contains(path, "..") {
		return path
	}
	return filepath.Join(folder, name)
}

func (f *finder) file(path string) *file {
	path = under(f.cwd, path)
	if f.files[path] == nil {
		f.files[path] = &file{}
	}
	return f.files[path]
}

func (f *finder) isFile(path string) bool {
	if !f.spend(1) {
		return false
	}
	_, ok := statFile(path)
	return ok
}

func (f *finder) isFolder(path string) bool {
	if !f.spend(1) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// A use is what a command does with a file.
type use int

const (
	named use = iota
	perhapsRun
	run
)

// add gives the file at path a digest under name, and reports whether it has one. A file keeps
// its first name, but for each other one that the command line gives it.
func (f *finder) add(name, path string, how use) bool {
	if !f.isFile(path) {
		return false
	}
	file := f.file(path)
	if file.written && file.script == nil {
		return false // A log, or a script that the command makes for itself.
	}
	file.relative = file.relative || !filepath.IsAbs(path)
	file.absolute = file.absolute || filepath.IsAbs(path) && name == path
	if len(file.names) == 0 {
		file.stat = statOf(path) // Before the digest, so that no edit falls between them unseen.
	}
	if len(file.names) == 0 || how == named && !slices.Contains(file.names, name) {
		if _, taken := f.Digests[name]; taken {
			name = under(f.cwd, path) // A program on PATH and a file here share a name.
		}
		if len(f.Digests) >= maxFiles {
			f.cannotFollow(tooMuch)
			return false
		}
		f.Digests[name] = f.digest(path)
		file.names = append(file.names, name)
	}
	file.use = max(file.use, how)
	file.certain = file.certain || how != perhapsRun
	if how == run && file.script == nil {
		name = file.names[0]
		file.script = &watched{name: name, path: under(f.cwd, path), digest: f.Digests[name], stat: file.stat, compared: true}
	}
	return true
}

func (f *finder) digest(path string) string {
	if info, ok := statFile(path); ok && info.Size() <= maxHashed {
		if f.hashed += int(info.Size()); f.hashed > maxBytes {
			return sizeAndTime(info)
		}
	}
	return Digest(path)
}

// source returns a script's text, or "" if it is compiled or too long.
func (f *finder) source(path string) string {
	if f.read > maxBytes {
		f.cannotFollow(tooMuch)
		return ""
	}
	text, _ := program.Head(path, maxHashed+1)
	f.read += len(text)
	if program.IsBinary(text) {
		return ""
	}
	if len(text) > maxHashed {
		f.cannotFollow("what " + path + " loads")
		return ""
	}
	return strings.TrimPrefix(string(text), "\ufeff")
}

// maxEntries is the size of the largest folder that a glob is matched in.
const maxEntries = 10_000

var errTooMuch = errors.New(tooMuch)

func (f *finder) readDir(path string) ([]fs.DirEntry, error) {
	if !f.spend(1) {
		return nil, errTooMuch
	}
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(maxEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !f.spend(len(entries)) || len(entries) > maxEntries {
		return nil, errTooMuch
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}
