package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/text"
)

var stepFlags = flagGroup{"Step flags", []flag{
	{name: "mapper", short: "m", value: "CMD", perStep: true, usage: "run once per split (default: pass lines on)",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Mapper })},
	{name: "combiner", short: "c", value: "CMD", perStep: true, usage: "run zero or more times on sorted map output",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Combiner })},
	{name: "reducer", short: "r", value: "CMD", perStep: true, usage: "once per partition; or @count, @sum:FIELD, @top:N, ...",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Reducer })},
	{name: "key", value: "FIELDS", perStep: true, usage: "group by 1,2 or city or .user.id (default: --sort, or 1)",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Key })},
	{name: "sort", value: "FIELDS", perStep: true, usage: "order by 3nr,4 or amount:nr (numeric, reversed; V natural)",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Sort })},
	{name: "random-order", value: "SEED", perStep: true, usage: "put the records in the random order that this number gives",
		set: to(asGiven, func(in *invocation) *string { return &in.step().RandomOrder })},
	{name: "separator", value: "S", perStep: true, usage: "between fields (default: tab)",
		set: to(asEscaped, func(in *invocation) *string { return &in.step().Separator })},
	{name: "reducers", value: "N", perStep: true, usage: "partitions (default: 1)",
		set: to(asCount(1), func(in *invocation) *int { return &in.step().Reducers })},
	{name: "partition", value: "HOW", perStep: true, usage: "hash (default), range, or field:N",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Partition })},
	{name: "map-for", value: "GLOB=CMD", perStep: true, repeats: true, usage: "the mapper for the inputs that match", set: addMapFor},
	{name: "na", value: "TEXT", repeats: true, usage: "a value that built-in reducers leave out, in any step",
		set: appendTo(func(in *invocation) *[]string { return &in.job.NA })},
	{name: "io", value: "FRAMING", perStep: true, usage: "text (default), rawbytes or typedbytes",
		set: to(asGiven, func(in *invocation) *string { return &in.step().IO })},
	{name: "then", repeats: true, usage: "start another step, on this one's output",
		set: func(in *invocation, _ string) error {
			in.job.Steps = append(in.job.Steps, compile.Step{})
			return nil
		}},
}}

// addMapFor ends the glob at the first = that has no backslash before it.
func addMapFor(in *invocation, value string) error {
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '\\':
			i++
		case '=':
			own := compile.MapFor{Glob: strings.ReplaceAll(value[:i], `\=`, "="), Mapper: value[i+1:]}
			in.step().MapFor = append(in.step().MapFor, own)
			return nil
		}
	}
	return errors.New("give a glob, = and a command, as in '*.csv=python3 rows.py'")
}

var splitFlags = flagGroup{"Splits", []flag{
	{name: "split-size", value: "SIZE", usage: "bytes per map task (default: by the input's size)",
		set: to(text.ParseSize, func(in *invocation) *int64 { return &in.job.SplitSize })},
	{name: "maps", value: "N", perStep: true, usage: "this many map tasks in the step, of about equal size",
		set: to(asCount(1), func(in *invocation) *int { return &in.step().Maps })},
	{name: "split-lines", value: "N", usage: "lines per map task",
		set: to(asCount(1), func(in *invocation) *int { return &in.job.SplitLines })},
	{name: "whole-files", usage: "one map task per file",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.WholeFiles })},
	{name: "pack-files", usage: "many small files per map task",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.PackFiles })},
}}

var inputFlags = flagGroup{"Input", []flag{
	{name: "files-from", value: "LIST", usage: "read the inputs named in LIST, one on each line; - is stdin",
		set: to(asGiven, func(in *invocation) *string { return &in.job.FilesFrom })},
	{name: "exclude", value: "GLOB", repeats: true, usage: "leave out the files and folders that match",
		set: appendTo(func(in *invocation) *[]string { return &in.job.Exclude })},
	{name: "csv", value: "GLOB", repeats: true, usage: "split these between CSV records; header to each mapper",
		set: appendTo(func(in *invocation) *[]string { return &in.job.CSV })},
	{name: "csv-no-header", usage: "their first record is data",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.CSVNoHeader })},
	{name: "csv-skip-lines", value: "N", usage: "title lines above the header",
		set: to(asCount(0), func(in *invocation) *int { return &in.job.CSVSkipLines })},
	{name: "csv-separator", value: "S", usage: "between their fields (default: as in the header)",
		set: to(asEscaped, func(in *invocation) *string { return &in.job.CSVSeparator })},
	{name: "columns", value: "NAMES", usage: "Parquet: read only these, as in id,user.name",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Columns })},
	{name: "rows", value: "STYLE", usage: "Parquet: tsv or csv (default: JSON Lines)",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Rows })},
	{name: "input-format", value: "NAME", usage: "text, csv, json-array, bytes, path, kv, xml, fixed, ...",
		set: to(asGiven, func(in *invocation) *string { return &in.job.InputFormat })},
	{name: "input-codec", value: "NAME", usage: "a codec, or none (default: by content)",
		set: to(asGiven, func(in *invocation) *string { return &in.job.InputCodec })},
	{name: "input-separator", value: "S", usage: "kv: ends the key (default: --separator)",
		set: to(asEscaped, func(in *invocation) *string { return &in.job.InputSeparator })},
	{name: "xml-begin", value: "S", usage: "xml: starts a record",
		set: to(asGiven, func(in *invocation) *string { return &in.job.XMLBegin })},
	{name: "xml-end", value: "S", usage: "xml: ends a record",
		set: to(asGiven, func(in *invocation) *string { return &in.job.XMLEnd })},
	{name: "record-length", value: "SIZE", usage: "fixed: bytes per record",
		set: to(text.ParseSize, func(in *invocation) *int64 { return &in.job.RecordLength })},
	{name: "with-offset", usage: "put each record's byte offset first",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.WithOffset })},
	{name: "with-filename", usage: "put the path of each record's file first",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.WithFilename })},
	{name: "record-delimiter", value: "S", usage: "ends an input record (default: LF or CRLF)",
		set: to(asEscaped, func(in *invocation) *string { return &in.job.RecordDelimiter })},
	{name: "record-start", value: "REGEX", usage: "cut only before a line that matches",
		set: to(asGiven, func(in *invocation) *string { return &in.job.RecordStart })},
	{name: "record-lines", value: "N", usage: "cut only after each N lines",
		set: to(asCount(1), func(in *invocation) *int { return &in.job.RecordLines })},
	{name: "header-match", value: "REGEX", usage: "give every mapper the leading lines that match",
		set: to(asGiven, func(in *invocation) *string { return &in.job.HeaderMatch })},
	{name: "max-record", value: "SIZE", usage: "a longer record fails the job (default: 64M)",
		set: to(text.ParseSize, func(in *invocation) *int64 { return &in.job.MaxRecord })},
	{name: "skip-long-records", usage: "leave longer records out, and count them",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.SkipLongRecords })},
	{name: "skip-bad-files", value: "N", usage: "leave out up to N damaged compressed or Parquet files",
		set: to(asCount(0), func(in *invocation) *int { return &in.job.SkipBadFiles })},
	{name: "no-sign-request", usage: "read S3 inputs without keys, from a public bucket",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.NoSignRequest })},
	{name: "request-payer", usage: "accept the charges of a requester-pays bucket",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.RequestPayer })},
}}

var outputFlags = flagGroup{"Output", []flag{
	{name: "output", short: "o", value: "DIR", usage: "write parts and _SUCCESS (default: print)",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Output })},
	{name: "output-file", value: "FILE", usage: "write one file, whole or not at all; .gz, .zst, ... compress",
		set: to(asGiven, func(in *invocation) *string { return &in.job.OutputFile })},
	{name: "part-size", value: "SIZE", usage: "cut the parts to this size, before compression",
		set: to(text.ParseSize, func(in *invocation) *int64 { return &in.job.PartSize })},
	{name: "keep-header", usage: "the last scripts print a header; write it once to a file",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.KeepHeader })},
	{name: "overwrite", usage: "replace an earlier output, after success",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.Overwrite })},
	{name: "output-format", value: "NAME", usage: "text (default), parquet, seqfile or null",
		set: to(asGiven, func(in *invocation) *string { return &in.job.OutputFormat })},
	{name: "schema", value: "COLUMNS", usage: "parquet: the types, as in 'id:long,tags:list<string>'",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Schema })},
	{name: "output-types", value: "K,V", usage: "seqfile: the Writables, such as text,long",
		set: to(asGiven, func(in *invocation) *string { return &in.job.OutputTypes })},
	{name: "suffix", value: "S", usage: "end each part's name so, as in .jsonl, before a codec's",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Suffix })},
	{name: "name-by-input", usage: "map-only: one file for each input, named after it",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.NameByInput })},
	{name: "compress", value: "CODEC", usage: "gzip, zstd, bzip2, xz, lz4, ...; with a level, zstd:19",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Compress })},
	{name: "route-by", value: "FIELD", usage: "write to VALUE/part-NNNNN; a numbered field is dropped",
		set: to(asGiven, func(in *invocation) *string { return &in.job.RouteByField })},
	{name: "no-sync", usage: "don't wait for the output to reach the disk",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.NoSync })},
	{name: "report", value: "FILE", repeats: true, usage: "write a .json or .html report, even on failure",
		set: appendTo(func(in *invocation) *[]string { return &in.reports })},
	{name: "quiet", short: "q", usage: "show only warnings, errors and scripts' stderr",
		set: to(asSwitch, func(in *invocation) *bool { return &in.quiet })},
}}

var resourceFlags = flagGroup{"Resources", []flag{
	{name: "jobs", short: "j", value: "N", perStep: true, usage: "tasks at once, in the job or each step (default: cores)", set: setJobs},
	{name: "memory", value: "SIZE", usage: "budget, scripts aside (default: a quarter of all)",
		set: to(text.ParseSize, func(in *invocation) *int64 { return &in.job.Memory })},
	{name: "task-memory", value: "SIZE", usage: "what a task's scripts need; lowers --jobs to fit",
		set: to(text.ParseSize, func(in *invocation) *int64 { return &in.job.TaskMemory })},
	{name: "tmp-dir", value: "DIR", usage: "for sorted runs (default: the work folder)",
		set: to(asGiven, func(in *invocation) *string { return &in.job.TmpDir })},
	{name: "compress-spills", usage: "trade processor time for disk space",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.CompressSpills })},
	{name: "env", value: "NAME=VALUE", repeats: true, usage: "a variable for the scripts",
		set: appendTo(func(in *invocation) *[]string { return &in.job.Env })},
}}

// setJobs takes the first --jobs for the whole job's, until another step has one too.
func setJobs(in *invocation, value string) error {
	jobs, err := asCount(1)(value)
	if step := len(in.job.Steps); in.jobsStep == 0 || in.jobsStep == step {
		in.job.Jobs, in.jobsStep = jobs, step
		return err
	}
	if in.job.Jobs > 0 {
		in.job.Steps[in.jobsStep-1].Jobs, in.job.Jobs = in.job.Jobs, 0
	}
	in.step().Jobs = jobs
	return err
}

var faultFlags = flagGroup{"Faults", []flag{
	{name: "attempts", value: "N", usage: "runs of a task before it fails the job (default: 1)",
		set: to(asCount(1), func(in *invocation) *int { return &in.job.Attempts })},
	{name: "timeout", value: "DURATION", usage: "end a script that is silent for that long",
		set: to(asDuration, func(in *invocation) *time.Duration { return &in.job.Timeout })},
	{name: "speculate", usage: "start a second attempt of a task that is much slower than its peers",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.Speculate })},
	{name: "skip-bad-records", value: "N", usage: "leave out up to N records that crash the mapper",
		set: to(asCount(0), func(in *invocation) *int { return &in.job.SkipBadRecords })},
	{name: "resume", usage: "redo only what an earlier run left undone",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.Resume })},
	{name: "restart", usage: "discard an earlier run's work",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.Restart })},
}}

var reuseFlags = flagGroup{"Reuse", []flag{
	{name: "cache", value: "DIR", usage: "keep map results, so that a rerun maps only what changed",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Cache })},
	{name: "depends", value: "PATH", repeats: true, usage: "a file or folder that scripts read, for --cache and --resume",
		set: appendTo(func(in *invocation) *[]string { return &in.job.Depends })},
	{name: "ship", value: "PATH", repeats: true, usage: "as --depends, and sent to nodes that share no disk",
		set: appendTo(func(in *invocation) *[]string { return &in.job.Ship })},
}}

var clusterFlags = flagGroup{"Cluster", []flag{
	{name: "executor", value: "NAME", usage: "local (default), slurm or kubernetes",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Executor })},
	{name: "slurm-partition", value: "P", usage: "sbatch's --partition", set: sbatchOption("--partition=")},
	{name: "slurm-account", value: "A", usage: "sbatch's --account", set: sbatchOption("--account=")},
	{name: "slurm-time", value: "T", usage: "sbatch's --time", set: sbatchOption("--time=")},
	{name: "sbatch", value: "OPTION", repeats: true, usage: "any other, such as --sbatch=--qos=high", set: sbatchOption("")},
	{name: "image", value: "NAME", usage: "Kubernetes: the image that tasks run in",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Image })},
	{name: "namespace", value: "NAME", usage: "where its Jobs go (default: kubectl's)",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Namespace })},
	{name: "service-account", value: "NAME", usage: "the pods' service account",
		set: to(asGiven, func(in *invocation) *string { return &in.job.ServiceAccount })},
	{name: "task-cpus", value: "N", usage: "processors for each pod, such as 0.5 (default: 1)",
		set: to(asProcessors, func(in *invocation) *float64 { return &in.job.TaskCPUs })},
	{name: "pod-template", value: "FILE", usage: "the pods' other settings, in YAML",
		set: to(asGiven, func(in *invocation) *string { return &in.job.PodTemplate })},
	{name: "linux-binary", value: "FILE", usage: "the mrstream for pods, if this one cannot run there",
		set: to(asGiven, func(in *invocation) *string { return &in.job.LinuxBinary })},
}}

func sbatchOption(prefix string) func(*invocation, string) error {
	return func(in *invocation, value string) error {
		in.job.Sbatch = append(in.job.Sbatch, prefix+value)
		return nil
	}
}

// jobFlags are all that describe a job.
var jobFlags = []flagGroup{stepFlags, inputFlags, splitFlags, outputFlags, resourceFlags, faultFlags, reuseFlags, clusterFlags}

func flagsNamed(names ...string) []flag {
	return slices.DeleteFunc(flagsOf(jobFlags), func(f flag) bool { return !slices.Contains(names, f.name) })
}
