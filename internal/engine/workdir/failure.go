package workdir

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text/secret"
)

// A Failure is what replay needs to run a failed task again.
type Failure struct {
	Spec task.Spec
	Role task.Role
	// Dir is where the job was started.
	Dir string
	// Apart is set if the task ran on a node that had only the shipped files.
	Apart bool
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
	f, err := Open(stores.Set{}, name)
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
