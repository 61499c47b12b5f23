// Package fsshell is hadoop fs. Its output, messages and exit statuses are Hadoop's, since drivers parse them.
package fsshell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/namespace"
	"github.com/mrstream/mrstream/internal/text"
)

// Exit statuses.
const (
	exitFailed = 1
	// ExitUsage is Java's -1.
	ExitUsage = 255
)

// Streams are a command's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
	// ToTerminal is set if Out is one.
	ToTerminal bool
}

// A shell is one command under way. A failure on one path is reported, and the others go on.
type shell struct {
	names *namespace.Namespace
	Streams
	out *bufio.Writer
	// name is the command's, without its dash.
	name    string
	options map[string]bool
	status  int
}

// Run runs a command such as -ls, and returns its exit status.
func Run(names *namespace.Namespace, streams Streams, args []string) int {
	switch {
	case len(args) == 0:
		fmt.Fprint(streams.Err, usage(commands))
		return ExitUsage
	case args[0] == "-help" || args[0] == "-usage":
		fmt.Fprint(streams.Out, usage(commands))
		return 0
	}
	i := slices.IndexFunc(commands, func(c command) bool { return "-"+c.name == args[0] })
	if i < 0 {
		fmt.Fprintf(streams.Err, "%s: Unknown command\nmrstream's hadoop fs has only these.\n%s", text.Printable(args[0]), usage(commands))
		return ExitUsage
	}
	c := commands[i]
	s := &shell{names: names, Streams: streams, out: bufio.NewWriterSize(streams.Out, 256<<10), name: c.name}
	operands, err := s.parse(c, args[1:])
	if err == nil {
		err = c.run(s, operands)
	}
	if _, isUsage := errors.AsType[usageError](err); isUsage || errors.Is(err, namespace.ErrEmpty) {
		fmt.Fprintf(s.Err, "-%s: %s\n%s", c.name, text.Printable(err.Error()), usage(commands[i:i+1]))
		return ExitUsage
	}
	s.report(err)
	if s.out.Flush() != nil && !s.interrupted() {
		s.report(refusal("Unable to write to output stream."))
	}
	return s.status
}

func (s *shell) interrupted() bool { return context.Cause(s.names.Files.Context()) != nil }

// stopped reports whether there is no use in going on to another path.
func (s *shell) stopped() bool {
	_, err := s.out.Write(nil)
	return err != nil || s.interrupted()
}

func (s *shell) report(err error) {
	if err == nil {
		return
	}
	if s.status = exitFailed; !s.interrupted() {
		s.note(err.Error())
	}
}

func (s *shell) note(message string) {
	_ = s.out.Flush() // Run reports any error.
	fmt.Fprintf(s.Err, "%s: %s\n", s.name, text.Printable(message))
}

// shown returns a path for stdout. A program gets its very bytes, and a terminal nothing to act on.
func (s *shell) shown(file namespace.File) string {
	if s.ToTerminal {
		return text.Printable(file.Shown)
	}
	return file.Shown
}

// expand returns what the patterns match, and reports those that match nothing.
func (s *shell) expand(names *namespace.Namespace, patterns []string) (files []namespace.File, _ error) {
	for _, pattern := range patterns {
		matches, err := find(names, pattern)
		switch {
		case errors.Is(err, namespace.ErrEmpty):
			return nil, err
		case err == nil && len(matches) == 0:
			err = faultAt(pattern, missing)
		}
		s.report(err)
		files = append(files, matches...)
	}
	return files, nil
}

func find(names *namespace.Namespace, pattern string) (files []namespace.File, _ error) {
	paths, err := names.Glob(pattern)
	if _, byStore := errors.AsType[*fs.PathError](err); byStore {
		err = explain(pattern, err)
	}
	for _, p := range paths {
		file, err := names.Describe(p)
		if err != nil {
			return nil, explain(p.Shown, err)
		}
		files = append(files, file)
	}
	return files, err
}

// each acts on all that the patterns match.
func (s *shell) each(patterns []string, act func(namespace.File) error) error {
	files, err := s.expand(s.names, patterns)
	s.forAll(files, act)
	return err
}

func (s *shell) forAll(files []namespace.File, act func(namespace.File) error) {
	for _, file := range files {
		if !s.stopped() {
			s.report(explain(file.Shown, act(file)))
		}
	}
}

// inside returns what is in a folder, with symbolic links followed where they may be.
func (s *shell) inside(folder namespace.File) (files []namespace.File) {
	listed, err := s.names.List(folder.Path)
	s.report(explain(folder.Shown, err))
	for _, file := range listed {
		if file.Attributes.Mode&fs.ModeSymlink != 0 {
			if file, err = s.names.Describe(file.Path); err != nil {
				s.report(explain(file.Shown, err))
				continue
			}
		}
		files = append(files, file)
	}
	return files
}

// walk acts on a file or folder, and then on all that it holds.
func (s *shell) walk(file namespace.File, act func(namespace.File) error) error {
	if err := act(file); err != nil || !file.IsFolder() {
		return err
	}
	s.forAll(s.inside(file), func(inner namespace.File) error { return s.walk(inner, act) })
	return nil
}

// orHome gives a command without paths the user's folder.
func orHome(operands []string) []string {
	if len(operands) == 0 {
		return []string{"."}
	}
	return operands
}

// parse takes the options that come first, and checks the count of the operands.
func (s *shell) parse(c command, args []string) ([]string, error) {
	s.options = map[string]bool{}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-" {
		option := args[0]
		if c.name == "chmod" && option != "-R" { // It is a mode, such as -w.
			break
		}
		if args = args[1:]; option == "--" {
			break
		}
		takesValue := strings.Contains(c.options, "["+option+" N]")
		if !takesValue && !strings.Contains(c.options, "["+option+"]") {
			return nil, usageError("Illegal option " + option)
		}
		if s.options[option] = true; takesValue && len(args) > 0 {
			args = args[1:]
		}
	}
	switch most := cmp.Or(c.most, len(args)); {
	case len(args) < c.least:
		return nil, usageError(fmt.Sprintf("Not enough arguments: expected %d but got %d", c.least, len(args)))
	case len(args) > most:
		return nil, usageError(fmt.Sprintf("Too many arguments: expected %d but got %d", most, len(args)))
	}
	return args, nil
}
