package fsshell

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/hadoop/namespace"
)

// A lister's columns only ever widen, as Hadoop's do.
type lister struct {
	*shell
	replication, owner, group, size int
}

func (s *shell) ls(patterns []string) error {
	l := &lister{shell: s, replication: 3, size: 10}
	return s.each(orHome(patterns), func(file namespace.File) error {
		files := []namespace.File{file}
		if file.IsFolder() && !s.options["-d"] {
			files = s.inside(file)
			if len(files) > 0 && !s.options["-R"] && !s.options["-C"] {
				fmt.Fprintf(s.out, "Found %d items\n", len(files))
			}
		}
		l.list(files)
		return nil
	})
}

func (l *lister) list(files []namespace.File) {
	for _, file := range files {
		a := file.Attributes
		l.replication, l.size = max(l.replication, len(strconv.Itoa(a.Replication))), max(l.size, len(strconv.FormatInt(a.Size, 10)))
		l.owner, l.group = max(l.owner, len(a.Owner)), max(l.group, len(a.Group))
	}
	slices.SortStableFunc(files, l.compare)
	l.forAll(files, func(file namespace.File) error {
		l.print(file)
		if file.IsFolder() && l.options["-R"] && !l.options["-d"] {
			l.list(l.inside(file))
		}
		return nil
	})
}

func (l *lister) compare(a, b namespace.File) int {
	if l.options["-r"] {
		a, b = b, a
	}
	switch {
	case l.options["-t"]:
		return b.Attributes.Modified.Compare(a.Attributes.Modified)
	case l.options["-S"]:
		return cmp.Compare(b.Attributes.Size, a.Attributes.Size)
	}
	return cmp.Compare(a.Base(), b.Base())
}

func (l *lister) print(file namespace.File) {
	if a := file.Attributes; !l.options["-C"] {
		kind, replication := "-", strconv.Itoa(a.Replication)
		if file.IsFolder() {
			kind, replication = "d", "-"
		}
		fmt.Fprintf(l.out, "%s%s %*s %-*s %-*s %*s %s ", kind, permissions(a.Mode), l.replication, replication,
			l.owner, a.Owner, l.group, a.Group, l.size, l.bytes(a.Size), a.Modified.Local().Format("2006-01-02 15:04"))
	}
	fmt.Fprintln(l.out, l.shown(file))
}

func permissions(mode fs.FileMode) string {
	letters := mode.Perm().String()[1:]
	switch {
	case mode&fs.ModeSticky == 0:
		return letters
	case mode&1 != 0:
		return letters[:8] + "t"
	}
	return letters[:8] + "T"
}

// bytes writes a size, with a unit under -h.
func (s *shell) bytes(size int64) string {
	if !s.options["-h"] || size < 1024 {
		return strconv.FormatInt(size, 10)
	}
	unit, prefixes := int64(1024), "KMGTPE"
	for float64(size)/float64(unit) >= 1023.95 {
		unit, prefixes = unit*1024, prefixes[1:]
	}
	if size%unit == 0 {
		return fmt.Sprintf("%d %c", size/unit, prefixes[0])
	}
	return fmt.Sprintf("%.1f %c", float64(size)/float64(unit), prefixes[0])
}

// A total is what a file or folder holds. Stored counts every replica.
type total struct{ folders, files, bytes, stored int64 }

func (s *shell) sum(root namespace.File) (t total) {
	_ = s.walk(root, func(file namespace.File) error {
		if a := file.Attributes; file.IsFolder() {
			t.folders++
		} else {
			t.files, t.bytes, t.stored = t.files+1, t.bytes+a.Size, t.stored+a.Size*int64(a.Replication)
		}
		return nil
	})
	return t
}

func (s *shell) count(patterns []string) error {
	return s.each(patterns, func(file namespace.File) error {
		t := s.sum(file)
		fmt.Fprintf(s.out, "%12s %12s %18s %s\n", s.bytes(t.folders), s.bytes(t.files), s.bytes(t.bytes), s.shown(file))
		return nil
	})
}

func (s *shell) du(patterns []string) error {
	var rows [][3]string
	var widths [2]int
	err := s.each(orHome(patterns), func(file namespace.File) error {
		files := []namespace.File{file}
		if file.IsFolder() && !s.options["-s"] {
			files = s.inside(file)
		}
		for _, file := range files {
			t := s.sum(file)
			row := [3]string{s.bytes(t.bytes), s.bytes(t.stored), s.shown(file)}
			rows, widths = append(rows, row), [2]int{max(widths[0], len(row[0])), max(widths[1], len(row[1]))}
		}
		return nil
	})
	for _, row := range rows {
		fmt.Fprintf(s.out, "%-*s  %-*s  %s\n", widths[0], row[0], widths[1], row[1], row[2])
	}
	return err
}

func (s *shell) stat(operands []string) error {
	format := "%y"
	if strings.Contains(operands[0], "%") {
		format, operands = operands[0], operands[1:]
	}
	if len(operands) == 0 {
		return usageError("Not enough arguments: expected 1 but got 0")
	}
	return s.each(operands, func(file namespace.File) error {
		for rest := format; rest != ""; {
			var plain string
			plain, rest, _ = strings.Cut(rest, "%")
			fmt.Fprint(s.out, plain)
			if rest != "" {
				fmt.Fprint(s.out, statField(file, rest[:1]))
				rest = rest[1:]
			}
		}
		fmt.Fprintln(s.out)
		return nil
	})
}

func statField(file namespace.File, letter string) any {
	a, kind, octal := file.Attributes, "regular file", file.Attributes.Mode.Perm()
	if file.IsFolder() {
		kind = "directory"
	}
	if a.Mode&fs.ModeSticky != 0 {
		octal |= 0o1000
	}
	value, known := map[string]any{
		"a": fmt.Sprintf("%o", uint32(octal)), "A": permissions(a.Mode), "b": a.Size, "F": kind, "g": a.Group, "n": file.Base(),
		"o": a.BlockSize, "r": a.Replication, "u": a.Owner, "y": a.Modified.UTC().Format(time.DateTime), "Y": a.Modified.UnixMilli(),
	}[letter]
	if !known {
		return letter
	}
	return value
}

func (s *shell) test(operands []string) error {
	switch len(s.options) {
	case 0:
		return usageError("No test flag given")
	case 1:
	default:
		return usageError("Only one test flag is allowed")
	}
	files, err := find(s.names, operands[0])
	if err == nil && len(files) == 0 && strings.ContainsAny(operands[0], "*?[{") {
		err = faultAt(operands[0], missing)
	}
	fails := func(file namespace.File) bool {
		size := file.Attributes.Size
		return s.options["-d"] && !file.IsFolder() || s.options["-f"] && file.IsFolder() || s.options["-s"] && size == 0 || s.options["-z"] && size > 0
	}
	if len(files) == 0 || slices.ContainsFunc(files, fails) {
		s.status = exitFailed
	}
	return err
}
