// Package remote is what any cluster executor needs beside its cluster: the files through
// which tasks go out to nodes and results come back, and the program that a node runs.
//
// All of it lies in one folder for each phase, which the submitter and the nodes share:
//
//	shared-N             a step and its runs, which many tasks have in common
//	GROUP/N.batch        tasks that one process runs in turn
//	done-N/TASK-LAUNCH   the commit record of one execution of a task
//
// No two executions write the same file, so they may overlap. The first record that the
// submitter sees settles a task.
package remote

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// header starts every file. The rest is gob, which keeps text that is not UTF-8.
const header = "mrstream cluster file 1\n"

// A Folder holds the files of one phase.
type Folder struct {
	Store store.Store
	Path  string
}

func (f Folder) write(path string, value any) error {
	content := bytes.NewBufferString(header)
	if err := gob.NewEncoder(content).Encode(value); err != nil {
		return err
	}
	return f.Store.WriteFile(path, content.Bytes())
}

func (f Folder) read(path string, value any) error {
	content, err := f.Store.ReadFile(path)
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

// A Task is a spec with a number that is unique in its folder.
type Task struct {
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

// batch is the content of a batch file. Its specs have no Step and no Runs.
type batch struct {
	Shared int
	Tasks  []Task
}

func (f Folder) sharedPath(n int) string { return filepath.Join(f.Path, fmt.Sprint("shared-", n)) }

// WriteShared writes what the specs of a phase have in common, for tasks that run in dir.
func (f Folder) WriteShared(n int, spec task.Spec, dir string) error {
	content := shared{Dir: dir, Step: *spec.Step, Variables: len(spec.Step.Scripts.Env), Runs: spec.Runs, Scripts: usedScripts(spec)}
	content.Step.Scripts.Env = nil
	if permit := permitOf(spec); permit != "" {
		if err := f.Store.Objects.Put(permit, nil, ""); err != nil {
			return err
		}
	}
	return f.write(f.sharedPath(n), content)
}

// permitOf returns the object without which a task may not write in an output in S3, or "".
// It lies among the job's waiting parts, so a job that takes over the output removes it.
func permitOf(spec task.Spec) string {
	if !spec.Step.RemoteParts {
		return ""
	}
	return store.Join(spec.Staging, "permit")
}

// Shares reports whether one shared file does for two specs, without looking at each run.
func Shares(a, b task.Spec) bool {
	return a.Step == b.Step && len(a.Runs) == len(b.Runs) && (len(a.Runs) == 0 || &a.Runs[0] == &b.Runs[0])
}

// WriteBatches writes 0.batch, 1.batch and so on in a new subfolder, and returns its path.
func (f Folder) WriteBatches(group string, shared int, batches [][]Task) (string, error) {
	dir := filepath.Join(f.Path, group)
	folders := map[string]bool{dir: true}
	for _, tasks := range batches {
		for _, t := range tasks {
			folders[f.shardPath(shardOf(t.Number))] = true
		}
	}
	for folder := range folders {
		if err := f.Store.MkdirAll(folder); err != nil {
			return "", err
		}
	}
	for i, tasks := range batches {
		content := batch{Shared: shared}
		for _, t := range tasks {
			t.Spec.Step, t.Spec.Runs, t.Inputs = nil, nil, usedInputs(t.Spec)
			content.Tasks = append(content.Tasks, t)
		}
		if err := f.write(filepath.Join(dir, strconv.Itoa(i)+".batch"), content); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// ReadBatch returns a batch's tasks as they were written, and the number of their shared file.
func (f Folder) ReadBatch(path string) (tasks []Task, shared int, err error) {
	var content batch
	err = f.read(path, &content)
	return content.Tasks, content.Shared, err
}
