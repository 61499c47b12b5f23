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
	// Inputs are files, folders, globs, FIFOs or "-". None means the standard input, unless FilesFrom is set.
	Inputs []string `json:"inputs,omitempty"`
	// FilesFrom is a file with the paths of more inputs, one on each line, or "-".
	FilesFrom string `json:"files_from,omitempty"`
	// Exclude has the globs of the files and folders to leave out.
	Exclude []string `json:"exclude,omitempty"`
	// Steps run one after another, each on the output of the one before. None is the same
	// as one empty Step, which passes the records on.
	Steps []Step `json:"steps,omitempty"`

	// Output is the folder for the parts. If it is empty, they go to stdout in order.
	Output string `json:"output,omitempty"`
	// OutputFile takes the place of Output, and gets all the records. Its suffix picks the codec.
	OutputFile string `json:"output_file,omitempty"`
	// PartSize cuts the records into parts of that many bytes before compression.
	PartSize int64 `json:"part_size,omitempty"`
	// KeepHeader says that the last scripts print a header first, which each file or stdout gets once.
	KeepHeader bool `json:"keep_header,omitempty"`
	// Overwrite lets a successful job replace an earlier output.
	Overwrite bool `json:"overwrite,omitempty"`
	// NoSync does not wait for the output to reach the disk.
	NoSync bool `json:"no_sync,omitempty"`

	// OutputFormat is text, parquet, seqfile or null. OutputTypes are a SequenceFile's, as in "text,long".
	OutputFormat string `json:"output_format,omitempty"`
	OutputTypes  string `json:"output_types,omitempty"`
	// Schema has the columns of Parquet output, as in "id:long,tags:list<string>". Records that come
	// from Parquet through no script need none.
	Schema string `json:"schema,omitempty"`
	// Suffix ends the name of each part, before any suffix of the codec's.
	Suffix string `json:"suffix,omitempty"`
	// NameByInput has a job that only maps write one file for each input, named after it.
	NameByInput bool `json:"name_by_input,omitempty"`
	// Compress names the codec for the parts, and perhaps its level, as in "zstd:19".
	Compress string `json:"compress,omitempty"`
	// RouteBy is the field whose value names each final record's folder. It is dropped.
	RouteBy int `json:"route_by,omitempty"`
	// RouteByField takes the place of RouteBy for a path or a column's name. That field is kept.
	RouteByField string `json:"route_by_field,omitempty"`
	// NA has more spellings of "no value", which built-in reducers leave out.
	NA []string `json:"na,omitempty"`

	// SplitSize is the input bytes for each map task, and SplitLines its lines.
	SplitSize  int64 `json:"split_size,omitempty"`
	SplitLines int   `json:"split_lines,omitempty"`
	// WholeFiles never splits a file, and PackFiles gives a task many small ones.
	WholeFiles bool `json:"whole_files,omitempty"`
	PackFiles  bool `json:"pack_files,omitempty"`

	// InputFormat and InputCodec override what an input's content says.
	InputFormat string `json:"input_format,omitempty"`
	InputCodec  string `json:"input_codec,omitempty"`
	// InputSeparator is for the format kv, XMLBegin and XMLEnd for xml, and RecordLength for fixed.
	InputSeparator string `json:"input_separator,omitempty"`
	XMLBegin       string `json:"xml_begin,omitempty"`
	XMLEnd         string `json:"xml_end,omitempty"`
	RecordLength   int64  `json:"record_length,omitempty"`
	// WithOffset puts each record's byte offset first.
	WithOffset bool `json:"with_offset,omitempty"`
	// WithFilename puts the path of each record's file first, before any offset.
	WithFilename bool `json:"with_filename,omitempty"`
	// Columns names all that is read of Parquet inputs, as in "id,user.name". Rows is "tsv" or
	// "csv" to read them as flat rows, and not as JSON Lines.
	Columns string `json:"columns,omitempty"`
	Rows    string `json:"rows,omitempty"`
	// CSV has the globs of the inputs that are CSV. CSVSkipLines are those above the header.
	CSV          []string `json:"csv,omitempty"`
	CSVNoHeader  bool     `json:"csv_no_header,omitempty"`
	CSVSkipLines int      `json:"csv_skip_lines,omitempty"`
	CSVSeparator string   `json:"csv_separator,omitempty"`
	// RecordDelimiter ends an input record, in place of LF and CRLF.
	RecordDelimiter string `json:"record_delimiter,omitempty"`
	// RecordStart matches the first line of each record of several lines; or each has RecordLines lines.
	RecordStart string `json:"record_start,omitempty"`
	RecordLines int    `json:"record_lines,omitempty"`
	// HeaderMatch matches the leading lines of a file that every mapper is to get.
	HeaderMatch string `json:"header_match,omitempty"`
	// MaxRecord is the length of the longest record. A longer one fails the job, unless SkipLongRecords is set.
	MaxRecord       int64 `json:"max_record,omitempty"`
	SkipLongRecords bool  `json:"skip_long_records,omitempty"`
	// SkipBadFiles is how many damaged compressed or Parquet files the job may leave out, each as a whole.
	SkipBadFiles int `json:"skip_bad_files,omitempty"`

	// NoSignRequest reads the inputs in S3 without keys, as public buckets allow. Output and TmpDir still use keys.
	NoSignRequest bool `json:"no_sign_request,omitempty"`
	// RequestPayer accepts the charges of requester-pays buckets.
	RequestPayer bool `json:"request_payer,omitempty"`

	// Jobs is the most tasks that run at once, in the steps that have no Jobs of their own.
	Jobs int `json:"jobs,omitempty"`
	// Memory is the runner's budget in bytes, scripts aside.
	Memory int64 `json:"memory,omitempty"`
	// TaskMemory is the bytes that a task's scripts need. Fewer tasks run at once if Jobs of them would not fit.
	TaskMemory int64 `json:"task_memory,omitempty"`
	// TmpDir takes the sorted runs, in place of the work folder.
	TmpDir         string `json:"tmp_dir,omitempty"`
	CompressSpills bool   `json:"compress_spills,omitempty"`
	// Env holds NAME=value pairs that scripts get beside the caller's environment.
	Env []string `json:"env,omitempty"`

	// Executor is local, slurm or kubernetes. On a cluster, Memory is for each task, and the nodes run
	// the mrstream on PATH, which must be of this package's version. Jobs is then unlimited with slurm,
	// and 100 with kubernetes, unless set.
	Executor string `json:"executor,omitempty"`
	// Sbatch holds options for Slurm's sbatch, such as --partition=batch.
	Sbatch []string `json:"sbatch,omitempty"`
	// Image is what tasks run in on Kubernetes, which also needs a URL as TmpDir.
	Image string `json:"image,omitempty"`
	// Namespace, ServiceAccount and TaskCPUs, a number of processors, are those of the pods.
	Namespace      string  `json:"namespace,omitempty"`
	ServiceAccount string  `json:"service_account,omitempty"`
	TaskCPUs       float64 `json:"task_cpus,omitempty"`
	// PodTemplate names a YAML file with the pods' other settings.
	PodTemplate string `json:"pod_template,omitempty"`
	// LinuxBinary names the mrstream that pods run, in place of the one on PATH.
	LinuxBinary string `json:"linux_binary,omitempty"`

	// Attempts is how often a task may run before its failure fails the job.
	Attempts int `json:"attempts,omitempty"`
	// Timeout ends a script that neither reads, prints nor reports for that long.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// Speculate starts a second attempt of a task that takes much longer than its peers. The first to succeed counts.
	Speculate bool `json:"speculate,omitempty"`
	// SkipBadRecords is how many records that fail the mapper the job may leave out.
	SkipBadRecords int `json:"skip_bad_records,omitempty"`
	// Resume reuses the work that an earlier run of the job has kept; Restart discards it.
	Resume  bool `json:"resume,omitempty"`
	Restart bool `json:"restart,omitempty"`
	// Cache is a folder on this machine that keeps the first step's map results from one run to
	// the next, so that only what has changed is mapped again.
	Cache string `json:"cache,omitempty"`
	// Depends has the files and folders that scripts open by themselves. After a change to one,
	// neither Cache nor Resume reuses work.
	Depends []string `json:"depends,omitempty"`
	// Ship is Depends for paths that must also be sent to nodes that share no disk. Tasks find each
	// at the same path from their working folder.
	Ship []string `json:"ship,omitempty"`
}

// A Step maps, and then sorts and reduces if it has a Reducer, Key, Sort, RandomOrder or Reducers.
type Step struct {
	// Mapper, Combiner and Reducer are commands, which mean what they would in a shell.
	// Without a Mapper or Reducer, records pass through. A Reducer may also be one of the
	// built-in ones, such as @count, @top:10 or @count,sum:amount.
	Mapper   string `json:"mapper,omitempty"`
	Combiner string `json:"combiner,omitempty"`
	Reducer  string `json:"reducer,omitempty"`
	// MapFor gives inputs of the first step their own mappers. The first match wins.
	MapFor []MapFor `json:"map_for,omitempty"`
	// IO is how scripts read and print records: text, rawbytes or typedbytes.
	IO string `json:"io,omitempty"`

	// Key lists the fields that group and partition, by number, name or path, as in "1,2" or "city".
	Key string `json:"key,omitempty"`
	// Sort lists the fields that order, each with n for numeric, V for natural and r for reversed,
	// as in "3nr,4" or ".ts:r".
	Sort string `json:"sort,omitempty"`
	// RandomOrder is a seed, a whole number such as "42". The step then puts its records in the
	// random order that follows from it, and has no Key, Sort, Partition, Combiner or built-in Reducer.
	RandomOrder string `json:"random_order,omitempty"`
	// Separator stands between fields.
	Separator string `json:"separator,omitempty"`
	// Reducers is the number of partitions.
	Reducers int `json:"reducers,omitempty"`
	// Partition is hash, range, or field:N where the mapper names each record's partition.
	Partition string `json:"partition,omitempty"`

	// Maps asks for that many map tasks, of about equal size.
	Maps int `json:"maps,omitempty"`
	// Jobs takes the place of the job's, for this step.
	Jobs int `json:"jobs,omitempty"`
}

// MapFor is the mapper of the inputs that match a glob. One without a slash matches base names.
type MapFor struct {
	Glob   string `json:"glob"`
	Mapper string `json:"mapper"`
}
