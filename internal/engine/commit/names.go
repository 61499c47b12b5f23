package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

const (
	// successName is the empty file that marks a complete output.
	successName = "_SUCCESS"
	// sideListName lists an output's side files, if it has any, so that they can be told from
	// files that someone put there later. It is hidden even from "cat out/*".
	sideListName = ".side-files"
	// partsListed is a line of that list if it has the parts too. No other file is then taken for one.
	partsListed = "parts are listed\n"
	// skippedName lists the bad records that the job left out.
	skippedName = "_skipped"

	// macOS keeps a folder's view in one file, and on some disks each file's attributes in another.
	finderName        = ".DS_Store"
	appleDoublePrefix = "._"
)

var (
	// partName also matches Hadoop's part-m-00000 and part-r-00000.
	partName = regexp.MustCompile(`^(part-(?:[mr]-)?)(\d{5,7})(.*)$`)
	// routeName matches the folders of --route-by, whose other characters are percent-encoded.
	routeName = regexp.MustCompile(`^[\pL\pM\pN=+@%]([\pL\pM\pN=+@%_. -]|%~)*/$`)
)

// A partStyle is what the names of all the parts of one output have in common.
type partStyle struct {
	routed         bool
	prefix, suffix string
	digits         int
}

// styleOf is the one rule for the names of parts. Any other file that a job writes goes
// in the list of side files.
func styleOf(name string) (style partStyle, isPart bool) {
	folder, base := path.Split(name)
	match := partName.FindStringSubmatch(base)
	if match == nil || !isPartSuffix(match[3]) || folder != "" && !routeName.MatchString(folder) {
		return partStyle{}, false
	}
	return partStyle{routed: folder != "", prefix: match[1], digits: len(match[2]), suffix: match[3]}, true
}

func isPartSuffix(suffix string) bool {
	return suffix == "" || suffix == ".parquet" || slices.ContainsFunc(codec.WritableNames(), func(name string) bool {
		c, _ := codec.Named(name)
		return c.Suffix == suffix
	})
}

func isMarker(name string) bool {
	return name == successName || name == skippedName || name == sideListName
}

// isLitter reports whether macOS or Hadoop left a file, to describe a folder, a part or a marker.
func isLitter(name string) bool {
	described, describes := describedBy(name)
	if !describes {
		return path.Base(name) == finderName
	}
	_, base := path.Split(described)
	_, isPart := styleOf(base)
	return isPart || isMarker(described) || base == finderName
}

// describedBy returns the file whose checksums or attributes a file holds, if it is named like that.
func describedBy(name string) (described string, describes bool) {
	folder, base := path.Split(name)
	if strings.HasPrefix(base, ".") && strings.HasSuffix(base, ".crc") {
		return folder + strings.TrimSuffix(base[1:], ".crc"), true
	}
	described, describes = strings.CutPrefix(base, appleDoublePrefix)
	return folder + described, describes
}

// A partSet takes the names of an output in turn, and holds its parts to the style of the first.
type partSet struct {
	first string
	style partStyle
}

// admits reports whether a name is known for a job's without the list of side files.
func (p *partSet) admits(name string) bool {
	style, isPart := styleOf(name)
	if !isPart {
		return isMarker(name) || isLitter(name)
	}
	if p.first == "" {
		p.first, p.style = name, style
	}
	return style == p.style
}

func checkNames(files []File) error {
	taken := map[string]bool{successName: true, sideListName: true}
	for _, file := range files {
		if taken[file.Name] {
			return fmt.Errorf("two files of the output are named %s; scripts must give their side files names of their own, such as with $mapreduce_task_id", file.Name)
		}
		taken[file.Name] = true
	}
	return nil
}

// sideList returns the content of the list of side files: their names in quotes, one on each line.
func (t Target) sideList(files []File) []byte {
	var parts partSet
	var lines []string
	if t.ListsParts {
		lines = append(lines, partsListed)
	}
	for _, file := range files {
		if t.ListsParts || !parts.admits(file.Name) {
			lines = append(lines, sideLine(file.Name))
		}
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, ""))
}

func sideLine(name string) string { return strconv.Quote(name) + "\n" }

// ownership returns a function that is given each name in the target in turn, and reports
// whether a job wrote that file. Parts in two styles are an error, since no job writes both.
func (t Target) ownership(files stores.Set) func(name string) (bool, error) {
	readList := sync.OnceValues(func() ([]string, error) {
		content, err := files.ReadFile(stores.Join(t.Path, sideListName))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return slices.Sorted(strings.Lines(string(content))), err
	})
	var parts partSet
	return func(name string) (bool, error) {
		lines, err := readList()
		if err != nil {
			return false, err
		}
		isListed := func(line string) bool {
			_, found := slices.BinarySearch(lines, line)
			return found
		}
		if isListed(partsListed) {
			described, describes := describedBy(name)
			return isListed(sideLine(name)) || isMarker(name) || isLitter(name) || describes && isListed(sideLine(described)), nil
		}
		if isListed(sideLine(name)) || parts.admits(name) {
			return true, nil
		}
		if _, isPart := styleOf(name); isPart {
			return false, t.errTwoStyles(parts.first, name)
		}
		return false, nil
	}
}

// errTwoStyles puts the longer name first, as the likelier to be a user's copy.
func (t Target) errTwoStyles(a, b string) error {
	if len(a) < len(b) {
		a, b = b, a
	}
	return t.errNoOutput(fmt.Sprintf("holds %s, which no job writes beside %s", text.Printable(a), text.Printable(b)))
}
