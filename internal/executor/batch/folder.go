package batch

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// header starts every file. The rest is gob, which keeps text that is not UTF-8.
const header = "mrstream cluster file 1\n"

// A folder holds the files of one phase. The submitter and the nodes both use it:
//
//	shared-N             a step and its runs, which many tasks have in common
//	array-N/N.batch      the tasks that one element runs in turn
//	array-N/N.batch.keep how many of them it is to run, if the rest were taken back
//	done-N/TASK-LAUNCH   the commit record of one execution of a task
//	done-N/update-*      what a running execution has said of itself, until that is read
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
	// Copies stand for its inputs, on a node that shares no disk.
	Copies []fileCopy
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
	// Mirror is set for nodes that share no disk, and Copies then stand for the Runs that are not in a store.
	Mirror string
	Copies []fileCopy
}

// batchFile is the content of a batch file. Its specs have no Step, and only Runs that are their own.
type batchFile struct {
	Shared      int
	Tasks       []numberedTask
	UpdatePause time.Duration
}

func batchPath(dir string, index int) string { return stores.Join(dir, strconv.Itoa(index)+".batch") }
func recallPath(batch string) string         { return batch + ".keep" }

func (f folder) sharedPath(n int) string { return stores.Join(f.path, fmt.Sprint("shared-", n)) }

// writeShared writes what the specs of a phase have in common.
func (f folder) writeShared(n int, spec task.Spec, mirror string, copies []fileCopy) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	content := shared{Dir: dir, Step: *spec.Step, Variables: len(spec.Step.Scripts.Env), Runs: sharedRuns(spec), Mirror: mirror, Copies: copies}
	if mirror == "" {
		content.Scripts = usedScripts(spec)
	}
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
	ofA, ofB := sharedRuns(a), sharedRuns(b)
	return a.Step == b.Step && len(ofA) == len(ofB) && (len(ofA) == 0 || &ofA[0] == &ofB[0])
}

// sharedRuns leaves out those that only this task reads, so that such tasks can be in one array.
func sharedRuns(spec task.Spec) []sortspill.Run {
	if spec.HasOwnRuns() {
		return nil
	}
	return spec.Runs
}

// writeBatches writes 0.batch, 1.batch and so on in dir, and makes the folders for their records.
func (f folder) writeBatches(dir string, common batchFile, batches [][]*request) error {
	folders := map[string]bool{dir: true}
	for _, r := range slices.Concat(batches...) {
		folders[f.shardPath(shardOf(r.Number))] = true
	}
	for path := range folders {
		if err := f.store.MkdirAll(path); err != nil {
			return err
		}
	}
	return inParallel(len(batches), func(i int) error {
		content := common
		for _, r := range batches[i] {
			t := r.numberedTask
			t.Spec.Step = nil
			if !t.Spec.HasOwnRuns() {
				t.Spec.Runs = nil
			}
			if stores.TraitsOf(f.path).OnThisMachine {
				t.Inputs = usedInputs(t.Spec)
			}
			content.Tasks = append(content.Tasks, t)
		}
		return f.write(batchPath(dir, i), content)
	})
}

// inParallel makes the calls numbered 0 to n-1, enough at once to hide a store's delay.
func inParallel(n int, call func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return bug.Catch(func() error { return call(i) }) })
	}
	return group.Wait()
}

// subfolders lists those of a folder, even where they are only the start of names.
func subfolders(files stores.Set, dir string) (names []string, _ error) {
	entries, err := files.List(stores.Join(dir, ""))
	for _, entry := range entries {
		if name, _, isDeeper := strings.Cut(entry.Name, "/"); isDeeper || entry.Type.IsDir() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// parentOf is filepath.Dir for a path or a URL that is clean.
func parentOf(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }
