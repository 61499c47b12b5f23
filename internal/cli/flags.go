package cli

import "time"

var stepFlags = flagGroup{"Step flags", []flag{
	{name: "mapper", short: "m", value: "CMD", perStep: true, usage: "run once per split (default: pass lines on)",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Mapper })},
	{name: "combiner", short: "c", value: "CMD", perStep: true, usage: "run zero or more times on sorted map output",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Combiner })},
	{name: "reducer", short: "r", value: "CMD", perStep: true, usage: "run once per partition, on lines sorted by key",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Reducer })},
	{name: "key", value: "1,2", perStep: true, usage: "fields that group (default: those of --sort, or 1)",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Key })},
	{name: "sort", value: "3nr,4", perStep: true, usage: "fields that order: n numeric, r reversed",
		set: to(asGiven, func(in *invocation) *string { return &in.step().Sort })},
	{name: "separator", value: "S", perStep: true, usage: "between fields (default: tab)",
		set: to(asEscaped, func(in *invocation) *string { return &in.step().Separator })},
	{name: "reducers", value: "N", perStep: true, usage: "partitions (default: 1)",
		set: to(asCount(1), func(in *invocation) *int { return &in.step().Reducers })},
}}

var inputFlags = flagGroup{"Input", []flag{
	{name: "split-size", value: "SIZE", usage: "bytes per map task (default: by the input's size)",
		set: to(asSize, func(in *invocation) *int64 { return &in.job.SplitSize })},
	{name: "record-delimiter", value: "S", usage: "ends an input record (default: LF or CRLF)",
		set: to(asEscaped, func(in *invocation) *string { return &in.job.RecordDelimiter })},
	{name: "max-record", value: "SIZE", usage: "a longer record fails the job (default: 64M)",
		set: to(asSize, func(in *invocation) *int64 { return &in.job.MaxRecord })},
	{name: "skip-long-records", usage: "leave longer records out, and count them",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.SkipLongRecords })},
}}

var outputFlags = flagGroup{"Output", []flag{
	{name: "output", short: "o", value: "DIR", usage: "write parts and _SUCCESS (default: print)",
		set: to(asGiven, func(in *invocation) *string { return &in.job.Output })},
	{name: "overwrite", usage: "replace an earlier output, after success",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.Overwrite })},
	{name: "no-sync", usage: "don't wait for the output to reach the disk",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.NoSync })},
	{name: "quiet", short: "q", usage: "show only warnings, errors and scripts' stderr",
		set: to(asSwitch, func(in *invocation) *bool { return &in.quiet })},
}}

var resourceFlags = flagGroup{"Resources", []flag{
	{name: "jobs", short: "j", value: "N", usage: "tasks at once (default: the usable cores)",
		set: to(asCount(1), func(in *invocation) *int { return &in.job.Jobs })},
	{name: "memory", value: "SIZE", usage: "budget, scripts aside (default: a quarter of all)",
		set: to(asSize, func(in *invocation) *int64 { return &in.job.Memory })},
	{name: "tmp-dir", value: "DIR", usage: "for sorted runs (default: the work folder)",
		set: to(asGiven, func(in *invocation) *string { return &in.job.TmpDir })},
	{name: "compress-spills", usage: "trade processor time for disk space",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.CompressSpills })},
	{name: "env", value: "NAME=VALUE", repeats: true, usage: "a variable for the scripts",
		set: appendTo(func(in *invocation) *[]string { return &in.job.Env })},
}}

var faultFlags = flagGroup{"Faults", []flag{
	{name: "attempts", value: "N", usage: "runs of a task before it fails the job (default: 1)",
		set: to(asCount(1), func(in *invocation) *int { return &in.job.Attempts })},
	{name: "timeout", value: "DURATION", usage: "end a script that is silent for that long",
		set: to(asDuration, func(in *invocation) *time.Duration { return &in.job.Timeout })},
	{name: "skip-bad-records", value: "N", usage: "leave out up to N records that crash the mapper",
		set: to(asCount(0), func(in *invocation) *int { return &in.job.SkipBadRecords })},
	{name: "resume", usage: "redo only what an earlier run left undone",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.Resume })},
	{name: "restart", usage: "discard an earlier run's work",
		set: to(asSwitch, func(in *invocation) *bool { return &in.job.Restart })},
}}
