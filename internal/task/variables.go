package task

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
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

// A Variable is one that scripts find in their environment.
type Variable struct {
	// Names has its name, and then any that it had in early versions of Hadoop.
	Names []string
	Usage string
	// value returns nil if the attempt has none.
	value func(*attempt) any
}

// Variables is the table from which come both scripts' environment and the help.
var Variables = []Variable{
	{fileNameVariables, "a mapper's file, unless its task has several",
		ofSplit(func(a *attempt, split format.Split) any { return a.location(split.File.Path) })},
	{[]string{"mapreduce_map_input_start", "map_input_start"}, "the byte at which its split starts",
		ofSplit(func(_ *attempt, split format.Split) any { return split.Start })},
	{[]string{"mapreduce_map_input_length", "map_input_length"}, "the bytes in its split",
		ofSplit(func(_ *attempt, split format.Split) any { return split.Length })},
	// fileVariable sets this one, since it differs between a task's scripts and may need a download.
	{[]string{FileVariable}, "the file to open, under --input-format path",
		func(*attempt) any { return nil }},
	{[]string{"MRSTREAM_SLOT"}, "a number from 0 that no other running task has",
		func(a *attempt) any { return a.Slot }},
	{[]string{"mapreduce_task_partition", "mapred_task_partition"}, "the task's number, from 0",
		func(a *attempt) any { return a.Number }},
	{[]string{"mapreduce_task_ismap", "mapred_task_is_map"}, "true in a map task, else false",
		func(a *attempt) any { return !a.ID.Reduce }},
	{[]string{"mapreduce_task_output_dir", "mapred_work_output_dir"}, "a folder whose files join the output",
		func(a *attempt) any { return a.location(a.sideFolder()) }},
	{[]string{"mapreduce_job_id", "mapred_job_id"}, "a unique name for the job's step",
		func(a *attempt) any { return JobName(a.Job, a.ID.Step) }},
	{[]string{"mapreduce_task_id", "mapred_tip_id"}, "a unique name for the task",
		func(a *attempt) any { return "task_" + a.hadoopID() }},
	{[]string{"mapreduce_task_attempt_id", "mapred_task_id"}, "a unique name for the attempt; _0 ends the first",
		func(a *attempt) any { return a.AttemptName() }},
	{[]string{mapsVariable}, "the number of map tasks, if known at the start",
		func(a *attempt) any {
			if a.Maps > 0 {
				return a.Maps
			}
			return nil
		}},
	{[]string{"mapreduce_job_reduces"}, "the number of reduce tasks",
		func(a *attempt) any { return a.Step.Reducers() }},
}

// ofSplit gives no value to a task that has several splits, since no one file or range would be true of it.
func ofSplit(value func(*attempt, format.Split) any) func(*attempt) any {
	return func(a *attempt) any {
		if len(a.Splits) == 1 || len(a.Splits) > 1 && a.Step.Scripts.NameFirstSplit {
			return value(a, a.Splits[0])
		}
		return nil
	}
}

// variables returns the attempt's NAME=value pairs.
func (a *attempt) variables() (env []string) {
	for _, variable := range Variables {
		value := variable.value(a)
		if value == nil {
			continue
		}
		for _, name := range variable.Names {
			env = append(env, fmt.Sprint(name, "=", value))
		}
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
