package batch

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// header starts every file. The rest is gob, which keeps text that is not UTF-8.
const header = "mrstream cluster file 1\n"

// A folder holds the files of one phase. The submitter and the nodes both use it:
//
//	shared-N             a step and its runs, which many tasks have in common
//	array-N/N.batch      the tasks that one element runs in turn
//	done-N/TASK-LAUNCH   the commit record of one execution of a task
//	done-N/stop-TASK     an empty file, which says that the task is no longer wanted
//
// No two executions write the same file, so they may overlap. The first record that the
// submitter sees is the one that counts.
type folder struct {
	store stores.Set
	path  string
}

func (f folder) write(path string, value any) error {
	content := bytes.NewBufferString(header)
	if err := gob.NewEncoder(content).Encode(value); err != nil {
		return err
	}
	return f.store.WriteFile(path, content.Bytes())
}

func (f folder) read(path string, value any) error {
	content, err := f.store.ReadFile(path)
	if err != nil {
		return err
	}
	content, ours := bytes.CutPrefix(content, []byte(header))
	if !ours {
		return fmt.Errorf("%s is damaged, or from another version of mrstream", path)
	}
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// A numberedTask is a spec with a number that is unique in its folder.
type numberedTask struct {
	Number int
	Spec   task.Spec
	// Inputs is filled in as the task is written.
	Inputs []usedFile
}

// shared is the content of a shared file.
type shared struct {
	// Dir is where the job was started.
	Dir  string
	Step task.Step
	// Variables counts the step's Scripts.Env, which is kept out of the file.
	Variables int
	Runs      []sortspill.Run
	Scripts   []usedFile
}

// batchFile is the content of a batch file. Its specs have no Step and no Runs.
type batchFile struct {
	Shared int
	Tasks  []numberedTask
}

func (f folder) sharedPath(n int) string { return filepath.Join(f.path, fmt.Sprint("shared-", n)) }

// writeShared writes what the specs of a phase have in common.
func (f folder) writeShared(n int, spec task.Spec) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	content := shared{Dir: dir, Step: *spec.Step, Variables: len(spec.Step.Scripts.Env), Runs: spec.Runs, Scripts: usedScripts(spec)}
	content.Step.Scripts.Env = nil
	if permit := permitOf(spec); permit != "" {
		if err := f.store.WriteFile(permit, nil); err != nil {
			return err
		}
	}
	return f.write(f.sharedPath(n), content)
}

// permitOf returns an object that must exist for a task to write to an output on another machine, or "".
// It is stored beside the job's uncommitted parts, so a job that takes over the output removes it.
func permitOf(spec task.Spec) string {
	if !spec.Step.StagesParts {
		return ""
	}
	return stores.Join(spec.Staging, "permit")
}

// canShare reports whether two specs have the same step and the same list of runs. It compares
// addresses, since the list may be long.
func canShare(a, b task.Spec) bool {
	return a.Step == b.Step && len(a.Runs) == len(b.Runs) && (len(a.Runs) == 0 || &a.Runs[0] == &b.Runs[0])
}

// writeBatches writes 0.batch, 1.batch and so on in dir, and makes the folders for their records.
func (f folder) writeBatches(dir string, shared int, batches [][]*request) error {
	folders := map[string]bool{dir: true}
	for _, r := range slices.Concat(batches...) {
		folders[f.shardPath(shardOf(r.Number))] = true
	}
	for path := range folders {
		if err := f.store.MkdirAll(path); err != nil {
			return err
		}
	}
	for i, requests := range batches {
		content := batchFile{Shared: shared}
		for _, r := range requests {
			t := r.numberedTask
			t.Spec.Step, t.Spec.Runs, t.Inputs = nil, nil, usedInputs(t.Spec)
			content.Tasks = append(content.Tasks, t)
		}
		if err := f.write(filepath.Join(dir, strconv.Itoa(i)+".batch"), content); err != nil {
			return err
		}
	}
	return nil
}
