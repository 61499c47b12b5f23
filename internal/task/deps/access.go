package deps

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/system/program"
)

var (
	logOption = regexp.MustCompile(`^--?log(-?file)?$`)
	// outputOption matches what makes one of the readers write: sort -o, and gawk -i inplace.
	outputOption = regexp.MustCompile(`^(-[a-zA-Z]*o|--output|(-i)?inplace$)`)
	appendOption = regexp.MustCompile(`^(-[ip]*a|--append)`)
	// baseName matches what may be the last part of a path, in code of any language.
	baseName = regexp.MustCompile(`[^\s/"'<>=(),;|&]+`)

	// readers write none of the files that are their arguments.
	readers = strings.Fields("cat cmp comm cut diff egrep fgrep grep head join jq look paste rg tac tail wc zcat zgrep")
	awks    = strings.Fields("awk gawk mawk nawk goawk")
	// bystanders neither read nor write their arguments, or are shells, whose code is followed.
	bystanders = strings.Fields("[ test echo printf sleep sh bash dash ash ksh zsh")
)

// noteAccess finds what a simple command is known to do with the files that it names.
func (s *scope) noteAccess(words []string) {
	name, args := filepath.Base(words[0]), words[1:]
	_, wraps := program.Unwrap(words)
	isAwk := slices.Contains(awks, name)
	reads := slices.Contains(readers, name) || (isAwk || name == "sort") && !slices.ContainsFunc(args, outputOption.MatchString)
	truncates := name == "tee" && !slices.ContainsFunc(args, appendOption.MatchString)
	for i, word := range args {
		option, value, _ := strings.Cut(word, "=")
		switch {
		case name == "tee" || logOption.MatchString(words[i]):
			s.writes(word, truncates)
		case logOption.MatchString(option):
			s.writes(value, false)
		case slices.Contains([]string{"chmod", "chown", "chgrp", "ln", "touch"}, name):
			s.file(under(s.folder(), word)).touched = true
			s.mayWrite(word)
		case isAwk && strings.ContainsAny(word, `"=`):
			s.mayWrite(word)
		case reads:
			for _, name := range namesIn(word) {
				s.reads(name)
			}
		case !wraps && !slices.Contains(bystanders, name):
			for _, name := range namesIn(word) {
				s.mayWrite(name)
			}
		}
	}
}

// namesIn returns the names that an argument may give a file by: all of it, or an option's value.
func namesIn(word string) []string {
	if _, value, ok := strings.Cut(word, "="); ok {
		return []string{word, value}
	}
	if len(word) > 2 && word[0] == '-' {
		return []string{word, word[2:]}
	}
	return []string{word}
}

// writes notes a file that is no input of the command.
func (s *scope) writes(name string, truncates bool) {
	if !s.guessing {
		file := s.file(under(s.folder(), name))
		file.written, file.truncated = true, file.truncated || truncates
		if path := under(s.folder(), name); filepath.IsLocal(path) && !isUnknown(path) {
			file.writtenAs = path
		}
	}
}

func (s *scope) reads(name string) {
	if !s.guessing {
		s.file(under(s.folder(), name)).read = true
	}
}

// mayWrite notes the names in an argument of a program that may do anything with it.
func (s *scope) mayWrite(word string) {
	if s.guessing {
		return
	}
	s.handedOn[filepath.Base(word)] = true
	for _, name := range baseName.FindAllString(word, maxFiles) {
		s.handedOn[name] = true
	}
}

const (
	// maxAbsent bounds the names that are looked for again, and kept, for each task.
	maxAbsent  = 64
	maxPathLen = 1024
)

// mayAppear notes a name that would count if a file had it.
func (s *scope) mayAppear(name string) {
	// The journal cannot hold a name that is not UTF-8.
	if s.guessing || name == "" || name[0] == '-' || len(name) > maxPathLen || strings.ContainsAny(name, "\n"+unknown) || !utf8.ValidString(name) {
		return
	}
	for _, path := range s.paths(name) {
		if isPerProcess(path) || s.isFile(path) || slices.Contains(s.absent, path) {
			continue
		}
		if len(s.absent) == maxAbsent {
			s.cannotFollow("whether some of its many arguments have become files")
			return
		}
		s.absent = append(s.absent, path)
	}
}

// watch lists the files that are looked at again while the job runs.
func (f *finder) watch() {
	onlyRead := func(path string) bool {
		file := f.file(path)
		return file.read && !file.written && !f.handedOn[filepath.Base(path)]
	}
	for path, file := range f.files {
		switch {
		case file.script != nil:
			file.script.touched = file.touched
			f.scripts = append(f.scripts, file.script)
		case file.writtenAs != "" && (file.truncated || file.read || f.handedOn[filepath.Base(path)] && !file.touched):
			f.scratch = append(f.scratch, &watched{name: file.writtenAs, path: path, stat: statOf(path)})
		case !file.written && len(file.names) > 0:
			name := file.names[0]
			f.data = append(f.data, &watched{
				name: name, path: path, digest: f.Digests[name], stat: file.stat,
				touched: file.touched, compared: onlyRead(path), suspects: f.code,
			})
		}
	}
	f.absent = slices.DeleteFunc(f.absent, func(name string) bool { return f.file(name).written })
	for _, name := range f.absent {
		if onlyRead(name) {
			f.data = append(f.data, &watched{name: name, path: under(f.cwd, name), compared: true, suspects: f.code})
		}
	}
	for _, list := range [][]*watched{f.scripts, f.data, f.scratch} {
		slices.SortFunc(list, func(a, b *watched) int { return strings.Compare(a.name, b.name) })
	}
}
