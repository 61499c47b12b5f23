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

	"github.com/mrstream/mrstream/internal/store"
)

const (
	// successName is the empty file that marks a complete output.
	successName = "_SUCCESS"
	// sideListName lists an output's side files, if it has any, so that they can be told from
	// files that someone put there later. It is hidden even from "cat out/*".
	sideListName = ".side-files"
)

// usualFile matches what mrstream and Hadoop write, and the Finder's litter.
var usualFile = regexp.MustCompile(`^(\.?part-([mr]-)?\d{5,}(\.\w+)*|_SUCCESS|_skipped|\._SUCCESS\.crc|\.DS_Store)$`)

// isUsual allows for routed parts one folder down, but not for another output there.
func isUsual(name string) bool {
	folder, base := path.Split(name)
	return strings.Count(folder, "/") <= 1 && usualFile.MatchString(base) && (folder == "" || base != successName)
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
func sideList(files []File) []byte {
	var lines []string
	for _, file := range files {
		if !isUsual(file.Name) {
			lines = append(lines, sideLine(file.Name))
		}
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, ""))
}

func sideLine(name string) string { return strconv.Quote(name) + "\n" }

// ownership returns a function that reports whether a job wrote the target's file of some name.
func (t Target) ownership(files store.Store) func(name string) (bool, error) {
	readList := sync.OnceValues(func() ([]string, error) {
		content, err := files.ReadFile(store.Join(t.Path, sideListName))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return slices.Sorted(strings.Lines(string(content))), err
	})
	return func(name string) (bool, error) {
		if isUsual(name) || name == sideListName {
			return true, nil
		}
		lines, err := readList()
		_, listed := slices.BinarySearch(lines, sideLine(name))
		return listed, err
	}
}
