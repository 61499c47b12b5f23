// Package deps finds the files that a command depends on, so that work done with an
// older script is not mistaken for work done with this one.
//
// It runs nothing, so all that it finds is a guess, and nothing here can stop a job.
package deps

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/system/program"
)

// A Snapshot is what a command depended on at one moment.
type Snapshot struct {
	// Digests are by file name, "$VARIABLE", or glob pattern.
	Digests map[string]string
	// Unchecked has a short phrase for each thing that could not be followed.
	Unchecked []string

	scripts []*watched // what it runs
	data    []*watched // the other files in Digests, and those that it would read if they were there
	scratch []*watched // what it truncates, or both writes and reads
	folders []*listing // those of Declared
	globs   []*listing
	files   []File
	absent  []string
	guesses []string // the names in Digests that the command may have nothing to do with
	code    []string // the scripts' paths, and those of files that may be run too
	texts   []string // code that is in no file
}

// Take looks at what a command depends on. The command is words if there are any, and a shell
// command line otherwise; env is added to the caller's environment.
func Take(line string, words, env []string) Snapshot {
	f := newFinder()
	f.texts = append([]string{line}, words...)
	top := newScope(f, slices.Concat(os.Environ(), env))
	if len(words) > 0 {
		top.call(words)
	} else {
		top.shell(line, "the command")
	}
	return f.finish()
}

// Named returns the digests of the files and the set variables that [Take] finds, without its guesses.
func Named(line string, words, env []string) map[string]string {
	s := Take(line, words, env)
	maps.DeleteFunc(s.Digests, func(name, digest string) bool {
		return digest == unset || strings.HasPrefix(digest, globPrefix) || slices.Contains(s.guesses, name)
	})
	return s.Digests
}

// maxSearched is how much of a compiled program Mentions reads.
const maxSearched = 8 << 20

// Mentions reports whether the command, or a script or module that it runs, has one of these
// words in its text.
func (s Snapshot) Mentions(words ...string) bool {
	inText := func(text string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	inFile := func(path string) bool { return program.Contains(path, maxSearched, words...) }
	return slices.ContainsFunc(s.texts, inText) || slices.ContainsFunc(s.code, inFile)
}

// ScriptsMatch is Mentions for a word that stands by itself. It leaves out compiled programs,
// since mrstream is one and has every word of its own.
func (s Snapshot) ScriptsMatch(word *regexp.Regexp) bool {
	return slices.ContainsFunc(s.texts, word.MatchString) || slices.ContainsFunc(s.code, func(path string) bool {
		if head, _ := program.Head(path, 128); program.IsBinary(head) {
			return false
		}
		script, _ := program.Head(path, maxSearched)
		return word.Match(script)
	})
}

const (
	// maxHashed is the size above which a file is known by its size and time alone.
	maxHashed = 1 << 20

	unset      = "unset" // the digest of a variable that has no value
	globPrefix = "glob-" // starts the digest of a glob's matches
)

// Digest stands for a regular file's content, and is "" for anything else.
func Digest(path string) string {
	info, ok := statFile(path)
	if !ok {
		return ""
	}
	if info.Size() <= maxHashed {
		if content, ok := program.Head(path, maxHashed); ok {
			return fmt.Sprintf("%016x", xxhash.Sum64(content))
		}
	}
	return sizeAndTime(info)
}

func sizeAndTime(info fs.FileInfo) string {
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
}

func digestText(text string) string { return fmt.Sprintf("%016x", xxhash.Sum64String(text)) }

// isPerProcess reports names such as /dev/stdin, which mean another file to each process.
func isPerProcess(path string) bool {
	return strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/")
}

func statFile(path string) (fs.FileInfo, bool) {
	if isPerProcess(path) {
		return nil, false
	}
	info, err := os.Stat(path)
	return info, err == nil && info.Mode().IsRegular()
}
