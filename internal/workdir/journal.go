package workdir

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/secret"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
)

// Append adds an entry to the journal. It is not safe for concurrent use.
//
// An entry is a line of its checksum and its JSON. It starts with the line end, so
// that one torn by a kill or a full disk cannot spoil the next.
func (f *Folder) Append(entry any) (err error) {
	if f.journal == nil {
		if f.journal, err = f.store.Append(f.file(journalName)); err != nil {
			return err
		}
	}
	content, err := json.Marshal(entry)
	if err == nil {
		_, err = fmt.Fprintf(f.journal, "\n%08x %s", crc32.ChecksumIEEE(content), content)
	}
	return err
}

func (f *Folder) closeJournal() {
	if f.journal != nil {
		f.journal.Close()
		f.journal = nil
	}
}

// ReadJournal returns the intact entries of this version, oldest first.
func ReadJournal[Entry any](f *Folder) ([]Entry, error) {
	if f.manifest.Version != version {
		return nil, nil
	}
	file, err := f.store.Open(f.file(journalName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseJournal[Entry](file)
}

func parseJournal[Entry any](r io.Reader) (entries []Entry, err error) {
	for lines := bufio.NewReader(r); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		sum, content, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
		var entry Entry
		if string(sum) == fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)) && json.Unmarshal(content, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

// A Failure is what replay needs to run a failed task again.
type Failure struct {
	Spec task.Spec
	Role task.Role
	// Dir is where the job was started.
	Dir string
	// Withheld names the variables that were not saved, because they hold credentials.
	Withheld []string
}

// SaveFailure records the task that failed the job. Gob, unlike JSON, keeps
// commands and paths that are not UTF-8.
func (f *Folder) SaveFailure(failure Failure) error {
	if failure.Spec.Step != nil {
		step := *failure.Spec.Step
		step.Scripts.Env = slices.DeleteFunc(slices.Clone(step.Scripts.Env), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			if secret.IsName(name) {
				failure.Withheld = append(failure.Withheld, name)
			}
			return secret.IsName(name)
		})
		failure.Spec.Step = &step
	}
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(failure); err != nil {
		return err
	}
	return f.store.WriteFile(f.file(failureName), content.Bytes())
}

// OpenFailure locks an existing work folder, and returns the task that failed its job.
func OpenFailure(name string) (*Folder, Failure, error) {
	var failure Failure
	if _, err := os.Stat(name + "/" + manifestName); err != nil {
		return nil, failure, fmt.Errorf("%s is not a work folder; a failed job's report ends with the folder to give", name)
	}
	f, err := Open(store.Store{}, name)
	if err != nil {
		return nil, failure, err
	}
	content, err := f.store.ReadFile(f.file(failureName))
	switch {
	case f.Outdated:
		err = fmt.Errorf("%s is from another version of mrstream; run the job again", name)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("no script failed in the job of %s, so there is nothing to replay", name)
	case err == nil:
		if err = gob.NewDecoder(bytes.NewReader(content)).Decode(&failure); err != nil {
			err = fmt.Errorf("%s is damaged (%w); run the job again", name, err)
		}
	}
	for _, variable := range failure.Withheld {
		if _, set := os.LookupEnv(variable); !set && err == nil {
			err = fmt.Errorf("the job's variable %s looks like a credential, so its value was not saved; set it in the environment of replay", variable)
		}
	}
	if err != nil {
		f.Close()
		return nil, failure, err
	}
	return f, failure, nil
}
