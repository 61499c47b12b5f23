package report

import (
	"slices"

	"github.com/mrstream/mrstream/internal/dialect"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/scripts"
	"github.com/mrstream/mrstream/streaming"
)

// packing says how to give each task many files. It returns "" to a job that has asked
// for its splits, or that could not be packed without a change in its result.
func packing(run Run) string {
	job := run.Job
	if job.PackFiles || job.WholeFiles || job.SplitLines > 0 || namesInputFile(job) {
		return ""
	}
	hadoop := dialect.Of(&job)
	switch {
	case hadoop == nil:
		return "--pack-files gives each task many files"
	case hadoop.Splitting.Pack || hadoop.Splitting.Lines > 0:
		return ""
	case hadoop.Input.Format == format.Text:
		return "-inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat packs them"
	case hadoop.Input.Format == format.SeqFile && !hadoop.Input.AsText:
		return "-inputformat org.apache.hadoop.mapred.lib.CombineSequenceFileInputFormat packs them"
	}
	return ""
}

// namesInputFile reports whether a command of the first map tasks, or its script, asks which file it reads.
func namesInputFile(job streaming.Job) bool {
	if len(job.Steps) == 0 {
		return false
	}
	mentions := func(line string, words ...string) bool {
		return scripts.Take(line, words, job.Env).Mentions("mapreduce_map_input_file", "map_input_file")
	}
	first := job.Steps[0]
	if mentions(first.Mapper) || mentions(first.Combiner) ||
		slices.ContainsFunc(first.MapFor, func(own streaming.MapFor) bool { return mentions(own.Mapper) }) {
		return true
	}
	if hadoop := dialect.Of(&job); hadoop != nil {
		// Hadoop's commands find their scripts in the task's folder, by the names of what was shipped.
		for _, item := range hadoop.Ship {
			if mentions("", "sh", item.Source) {
				return true
			}
		}
		return mentions("", hadoop.Mapper.Words...)
	}
	return false
}
