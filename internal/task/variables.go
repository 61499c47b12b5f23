package task

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/deps"
)

// fileNameVariables tell a mapper which file it reads.
var fileNameVariables = []string{"mapreduce_map_input_file", "map_input_file"}

// NeedsFileName reports whether a mapper or the combiner, or a script of theirs, names the
// variable with its file. Such a task must not have several files.
func (s *Step) NeedsFileName() bool {
	return slices.ContainsFunc(append(slices.Clone(s.Mappers), s.Combiner), func(p Program) bool {
		return p.IsProcess() && deps.Take(p.Command, p.Words, s.Scripts.Env).Mentions(fileNameVariables...)
	})
}

// mapsVariable tells a script how many map tasks its step has.
const mapsVariable = "mapreduce_job_maps"

// HidesMapTasks reports whether neither the step's output nor any of its scripts can tell how
// its input was divided among map tasks.
func (s *Step) HidesMapTasks() bool {
	if s.Shuffle == nil || s.Shuffle.HeaderMatch != "" || s.RunsScripts(false) {
		return false
	}
	return !s.Reducer.IsProcess() || !deps.Take(s.Reducer.Command, s.Reducer.Words, s.Scripts.Env).Mentions(mapsVariable)
}

// JobName returns what Hadoop would call a step of the job with that id.
func JobName(id string, step int) string { return fmt.Sprintf("job_%s_%04d", id, step) }

// AttemptName returns what Hadoop would call the attempt.
func (s Spec) AttemptName() string { return fmt.Sprintf("attempt_%s_%d", s.hadoopID(), s.Attempt) }

func (s Spec) hadoopID() string {
	return fmt.Sprintf("%s_%04d_%c_%06d", s.Job, s.ID.Step, s.ID.Phase()[0], s.Number)
}

// variables returns Hadoop's task variables, under their new and their old names, and the slot.
func (a *attempt) variables() (env []string) {
	set := func(value any, names ...string) {
		for _, name := range names {
			env = append(env, fmt.Sprint(name, "=", value))
		}
	}
	set(JobName(a.Job, a.ID.Step), "mapreduce_job_id", "mapred_job_id")
	set("task_"+a.hadoopID(), "mapreduce_task_id", "mapred_tip_id")
	set(a.AttemptName(), "mapreduce_task_attempt_id", "mapred_task_id")
	set(a.Number, "mapreduce_task_partition", "mapred_task_partition")
	set(!a.ID.Reduce, "mapreduce_task_ismap", "mapred_task_is_map")
	set(a.location(a.sideFolder()), "mapreduce_task_output_dir", "mapred_work_output_dir")
	if a.Maps > 0 {
		set(a.Maps, mapsVariable)
	}
	set(a.Slot, "MRSTREAM_SLOT")
	set(a.Step.Reducers(), "mapreduce_job_reduces")
	// No one file, and no one range, would be true of a task that has several.
	if len(a.Splits) == 1 || len(a.Splits) > 1 && a.Step.Scripts.NameFirstSplit {
		split := a.Splits[0]
		set(a.location(split.File.Path), fileNameVariables...)
		set(split.Start, "mapreduce_map_input_start", "map_input_start")
		set(split.Length, "mapreduce_map_input_length", "map_input_length")
	}
	return env
}

// location returns a path as scripts are told of it.
func (a *attempt) location(path string) string {
	if !a.Step.Scripts.FileURIs || !stores.TraitsOf(path).OnThisMachine {
		return path
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if uri, ok := a.Step.Scripts.Mount.URIOf(path); ok {
		return uri
	}
	return "file:" + path
}

// A Mount is a local folder that scripts know by a URI.
type Mount struct{ Folder, URI string }

// URIOf returns what scripts call an absolute path, if it is in the folder.
func (m Mount) URIOf(path string) (string, bool) {
	if m.Folder == "" || !strings.HasPrefix(path+"/", m.Folder+"/") {
		return "", false
	}
	return m.URI + path[len(m.Folder):], true
}
