package task

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/deps"
)

// FileVariable tells the mapper where its file is, in the input format path.
const FileVariable = "MRSTREAM_FILE"

// UnusedFileWarning words the warning for a mapper that is given its file only by a variable, and
// is not seen to name that. It returns "" for any other step.
func (s *Step) UnusedFileWarning() string {
	ignoresFile := func(mapper Program) bool {
		return mapper.IsProcess() && !deps.Take(mapper.Command, mapper.Words, s.Scripts.Env).Mentions(append([]string{FileVariable}, fileNameVariables...)...)
	}
	if s.Input.Format != format.Path || !slices.ContainsFunc(s.Mappers, ignoresFile) {
		return ""
	}
	return "the mapper does not seem to name $" + FileVariable + ", and --input-format path gives it nothing on stdin; if the command does name it, put the command in single quotes"
}

// fileVariable returns FileVariable for one of the task's programs. Any other than the mapper of
// a path must not inherit it from a job that runs this one.
func (a *attempt) fileVariable(role Role) (env []string, err error) {
	switch {
	case role == Mapper && a.Step.Input.Format == format.Path:
		if a.localFile == "" {
			a.localFile, err = a.findLocalFile(a.Splits[0].File)
		}
		return []string{FileVariable + "=" + a.localFile}, err
	case os.Getenv(FileVariable) != "":
		return []string{FileVariable + "="}, nil
	}
	return nil, nil
}

// findLocalFile returns a path from the root, which still holds after a cd and is never taken for an option.
func (a *attempt) findLocalFile(file format.File) (local string, err error) {
	local = file.Path
	if !a.isOnDisk(local) {
		local, err = a.fetch(file)
	}
	if err != nil || path.IsAbs(local) {
		return local, err
	}
	here, err := os.Getwd()
	return strings.TrimSuffix(here, "/") + "/" + strings.TrimPrefix(local, "./"), err // Join would resolve "link/.." by its spelling.
}

// isOnDisk is false for an object, and for a path that the store answers with a copy from elsewhere.
func (a *attempt) isOnDisk(path string) bool {
	if !stores.TraitsOf(path).OnThisMachine {
		return false
	}
	file, err := a.Store.Open(path)
	if err != nil {
		return true // The mapper says what is wrong with it.
	}
	defer file.Close()
	return file.Local() != nil
}

// fetch copies an object to this machine. The copy keeps its base name, since programs go by suffixes.
func (a *attempt) fetch(file format.File) (string, error) {
	const longestName = 255
	name := path.Base(file.Path)
	name = name[max(0, len(name)-longestName):]
	a.fetchFolder = fmt.Sprintf("%s/%s.fetched", a.localScratch(), a.Name())
	if err := a.Store.MkdirAll(a.fetchFolder); err != nil {
		return "", err
	}
	local := a.fetchFolder + "/" + name
	copied, err := a.Store.Create(local)
	if err != nil {
		return "", err
	}
	err = a.reader().Fetch(file, copied)
	return local, cmp.Or(err, copied.Close())
}

func (a *attempt) removeFetched() {
	if a.fetchFolder != "" {
		_ = a.Store.Remove(a.fetchFolder) // It goes with the work folder otherwise.
	}
}

// skipsWholeFile reports whether the task's one record is left out. Its mapper is then not
// started, since it would take no input for an empty file.
func (a *attempt) skipsWholeFile() bool { return len(a.Skip) > 0 && a.Step.Input.IsWhole() }

// wholeRecord describes the task's file as the record that its mapper fails on.
func (a *attempt) wholeRecord() BadRecord {
	return BadRecord{Place: format.Place{Split: a.Splits[0]}}
}

// findBadFile is findBadRecords for a task whose file is its only record.
func (a *attempt) findBadFile() error {
	a.Logs = ""
	err := a.runChecked(a.feedMapper)
	if !is[*ScriptError](err) && !isBadRecord(err) {
		return cmp.Or(err, errNoSingleRecord)
	}
	bad := a.wholeRecord()
	bad.Content = []byte(err.Error())
	a.result.Skipped = []BadRecord{bad}
	return nil
}

// narrowToFile is narrow for a mapper whose file is its only record.
func (a *attempt) narrowToFile() error {
	a.Logs = ""
	found := &Finding{To: 1, Units: 1, Records: []BadRecord{a.wholeRecord()}}
	a.result.Finding = found
	err := a.run(Mapper, a.feedMapper, io.Discard)
	found.Failure, _ = errors.AsType[*ScriptError](err)
	if err != nil && found.Failure == nil {
		return err
	}
	return a.debug(a.feedMapper)
}
