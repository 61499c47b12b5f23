// Package streaming runs MapReduce jobs whose mappers, combiners and reducers are
// commands that read and print lines.
//
// [Run] returns nil only if every record was offered to its script and every script
// succeeded. Records with equal sort keys reach the reducer in input order, and the
// output does not depend on the machine, on Jobs or on Memory.
package streaming

import "time"

// A Job is plain data. Each field is the flag of mrstream run with that name, and
// its zero value is that flag's default.
type Job struct {
	// Inputs are files, folders, globs, FIFOs or "-". None means the standard input.
	Inputs []string `json:"inputs,omitempty"`
	// Steps run one after another, each on the output of the one before.
	Steps []Step `json:"steps,omitempty"`

	// Output is the folder for the parts. If it is empty, they go to stdout in order.
	Output string `json:"output,omitempty"`
	// Overwrite lets a successful job replace an earlier output.
	Overwrite bool `json:"overwrite,omitempty"`
	// NoSync does not wait for the output to reach the disk.
	NoSync bool `json:"no_sync,omitempty"`

	// SplitSize is the input bytes for each map task.
	SplitSize int64 `json:"split_size,omitempty"`
	// RecordDelimiter ends an input record, in place of LF and CRLF.
	RecordDelimiter string `json:"record_delimiter,omitempty"`
	// MaxRecord is the length of the longest record. A longer one fails the job, unless SkipLongRecords is set.
	MaxRecord       int64 `json:"max_record,omitempty"`
	SkipLongRecords bool  `json:"skip_long_records,omitempty"`

	// Jobs is the most tasks that run at once.
	Jobs int `json:"jobs,omitempty"`
	// Memory is the runner's budget in bytes, scripts aside.
	Memory int64 `json:"memory,omitempty"`
	// TmpDir takes the sorted runs, in place of the work folder.
	TmpDir         string `json:"tmp_dir,omitempty"`
	CompressSpills bool   `json:"compress_spills,omitempty"`
	// Env holds NAME=value pairs that scripts get beside the caller's environment.
	Env []string `json:"env,omitempty"`

	// Attempts is how often a task may run before its failure fails the job.
	Attempts int `json:"attempts,omitempty"`
	// Timeout ends a script that neither reads, prints nor reports for that long.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// SkipBadRecords is how many records that fail the mapper the job may leave out.
	SkipBadRecords int `json:"skip_bad_records,omitempty"`
	// Resume reuses the work that an earlier run of the job has kept; Restart discards it.
	Resume  bool `json:"resume,omitempty"`
	Restart bool `json:"restart,omitempty"`
}

// A Step maps, and then sorts and reduces if it has a Reducer, Key, Sort or Reducers.
type Step struct {
	// Mapper, Combiner and Reducer are commands, which mean what they would in a shell.
	// Without a Mapper or Reducer, records pass through.
	Mapper   string `json:"mapper,omitempty"`
	Combiner string `json:"combiner,omitempty"`
	Reducer  string `json:"reducer,omitempty"`

	// Key lists the fields that group and partition, as in "1,2".
	Key string `json:"key,omitempty"`
	// Sort lists the fields that order, each with n for numeric and r for reversed, as in "3nr,4".
	Sort string `json:"sort,omitempty"`
	// Separator stands between fields.
	Separator string `json:"separator,omitempty"`
	// Reducers is the number of partitions.
	Reducers int `json:"reducers,omitempty"`
}
