package deps

import (
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/system/program"
)

// A File is one that a command runs or reads.
type File struct {
	// Path is absolute, and may hold "..".
	Path string
	// Run is set for a program, script or module, and Guessed if the command may have nothing to do with it.
	Run, Guessed bool
	// Compiled is set for a program that is no script.
	Compiled bool
	// Relative is set if the command reaches it from the current folder, and Absolute if from the root.
	Relative, Absolute bool
}

// Files lists what the command needs on another machine. That leaves out the programs that it
// looks up on PATH, and the files that it only writes.
func (s Snapshot) Files() []File { return s.files }

// Variables lists those that the command line reads, and that have a value.
func (s Snapshot) Variables() (names []string) {
	for key, digest := range s.Digests {
		if name, ok := strings.CutPrefix(key, "$"); ok && digest != unset {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (f *finder) listFiles() (files []File) {
	for path, file := range f.files {
		isOutput := file.written && file.script == nil && !file.read
		if len(file.names) > 0 && !isOutput && (file.relative || file.absolute) {
			head, _ := program.Head(path, 128)
			files = append(files, File{Path: path, Run: file.use == run, Compiled: file.use == run && program.IsBinary(head), Guessed: !file.certain, Relative: file.relative, Absolute: file.absolute})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files
}
