package hadoop

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryPropertyUnderBothNames(t *testing.T) {
	inFolder(t, "tree/a", "tree/sub/b", "p.zip")
	const (
		byFields   = "-partitioner L.KeyFieldBasedPartitioner"
		comparator = "-D mapreduce.job.output.key.comparator.class=L.KeyFieldBasedComparator"
		compressed = "-D mapred.output.compress=true"
		sequence   = " -outputformat M.SequenceFileOutputFormat"
		selecting  = "-mapper L.FieldSelectionMapReduce -reducer L.FieldSelectionMapReduce -jobconf mapred.output.key.class=IO.Text"
		xml        = "-inputformat StreamInputFormat -jobconf stream.recordreader.class=StreamXmlRecordReader"
		marks      = "-D stream.recordreader.begin=a -D stream.recordreader.end=b "
	)
	tested := map[string]bool{}
	// A leading ... stands for mapreduce. With no effect to show, a property need only be exported.
	for _, c := range []struct{ names, value, rest, effect string }{
		{"...job.reduces mapred.reduce.tasks", "~0x10~", "", "Shuffle Partitions:16 "},
		{"...job.maps mapred.map.tasks", "3", "", "Splitting Size:33 "},
		{"...job.name mapred.job.name", "tides", "", ""},
		{"...job.user.name", "someone", "", ""},
		{"fs.defaultFS fs.default.name", "local", "", ""},
		{"...input.fileinputformat.split.minsize mapred.min.split.size", "500", "", "Splitting Size:500 "},
		{"...input.fileinputformat.split.maxsize mapred.max.split.size", "7", "-inputformat L.CombineTextInputFormat", "Splitting Size:7 "},
		{"fs.local.block.size", "010", "", "Splitting Size:10 "},
		{"...input.fileinputformat.input.dir.recursive mapred.input.dir.recursive", "TRUE", "-input tree", "Inputs [tree/a tree/sub/b]"},
		{"...input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", "true", "-input tree", "Inputs [tree/a]"},
		{"textinputformat.record.delimiter", `\n`, "", `Input Delimiter:\n `},
		{"fixedlengthinputformat.record.length", "4", "-inputformat M.FixedLengthInputFormat", "Input Length:4 "},
		{"...input.linerecordreader.line.maxlength mapred.linerecordreader.maxlength", "9", "", "Input DropFrom:9 "},
		{"...input.keyvaluelinerecordreader.key.value.separator key.value.separator.in.input.line", "=>", "-inputformat KeyValueTextInputFormat", "Input KeySeparator:= "},
		{"...input.lineinputformat.linespermap mapred.line.input.format.linespermap", "5", "-inputformat L.NLineInputFormat", "Splitting Lines:5 "},
		{"stream.recordreader.class", "StreamXmlRecordReader", marks + "-inputformat StreamInputFormat", "Input Format:xml "},
		{"stream.recordreader.begin", "<a>", "-D stream.recordreader.end=b " + xml, "Input Begin:<a> "},
		{"stream.recordreader.end", "</a>", "-D stream.recordreader.begin=a " + xml, "Input End:</a> "},
		{"stream.recordreader.slowmatch", "true", marks + xml, "Input MarksAreRegexps:true"},
		{"stream.map.input.field.separator", "::", "", "Mapper In:{Framing:3 Separator::: "},
		{"stream.map.output.field.separator", "::", "", "Mapper Out:{Framing:1 Separator::: "},
		{"stream.reduce.input.field.separator", "::", "", "Reducer In:{Framing:1 Separator::: "},
		{"stream.reduce.output.field.separator", "::", "-combiner cat", "Combiner Out:{Framing:1 Separator::: "},
		{"stream.num.map.output.key.fields", "3", "", "Mapper KeyFields:3 "},
		{"stream.num.reduce.output.key.fields", "3", "", "Reducer KeyFields:3 "},
		{"stream.map.input.ignoreKey", "false", "", "Mapper In:{Framing:1 "},
		{"stream.map.input", "keyonlytext", "", "Mapper In:{Framing:2 "},
		{"stream.map.output", "rawbytes", "", "Shuffle KeyClass:bytes "},
		{"stream.reduce.input", "rawbytes", "", "Reducer In:{Framing:5 "},
		{"stream.reduce.output", "typedbytes", "", "Reducer Out:{Framing:6 "},
		{"stream.non.zero.exit.is.failure", "false", "", "Scripts IgnoreStatus:true"},
		{"stream.stderr.reporter.prefix", "say:", "", "Scripts ReportPrefix:say: "},
		{"stream.jobconf.truncate.limit", "2", "-D a=éèe", "Env a=éè "},
		{"stream.minRecWrittenToEnableSkip_", "0", "", ""},
		{"...job.counters.max mapreduce.job.counters.limit", "500", "", "Scripts CounterLimit:500 "},
		{"...job.cache.files mapred.cache.files", "tree/a#x", "", "Ship x false}"},
		{"...job.cache.archives mapred.cache.archives", "p.zip#x", "", "Ship x true}"},
		{"mapred.mapper.class", "L.FieldSelectionMapReduce", "no-mapper -numReduceTasks 0", "Mapper Select:{Source:1 "},
		{"mapred.combiner.class", "L.FieldSelectionMapReduce", "", "Combiner Select:{Source:3 "},
		{"mapred.reducer.class", "L.FieldSelectionMapReduce", "no-reducer", "Reducer Select:{Source:3 "},
		{"mapred.partitioner.class", "L.KeyFieldBasedPartitioner", "", "Shuffle Hash:4 "},
		{"...job.partitioner.class mapreduce.partitioner.class", "unused", "-numReduceTasks 0", ""},
		{"...map.output.key.field.separator map.output.key.field.separator", ";", byFields, "Shuffle HashFields:{Separator:; "},
		{"...partition.keypartitioner.options mapred.text.key.partitioner.options", "-k2,3", byFields, "Shuffle List:[{From:{Field:2 Byte:1} To:{Field:3 "},
		{"num.key.fields.for.partition", "2", byFields, "Shuffle List:[{From:{Field:1 Byte:1} To:{Field:2 "},
		{"...job.output.key.comparator.class mapred.output.key.comparator.class", "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator", "-D mapred.text.key.comparator.options=-r", "Shuffle Reverse:true"},
		{"...partition.keycomparator.options mapred.text.key.comparator.options", "-n", comparator, "Shuffle Numeric:true"},
		{"...job.output.group.comparator.class mapred.output.value.groupfn.class", "L.KeyFieldBasedComparator", "", ""},
		{"aggregate.max.num.unique.values", "3", "-reducer aggregate", "Reducer MaxUnique:3}"},
		{"...job.output.key.class mapred.output.key.class", "IO.Text", "no-reducer" + sequence, "Output KeyClass:IO.Text "},
		{"...job.output.value.class mapred.output.value.class", "IO.BytesWritable", "-D fixedlengthinputformat.record.length=4 -inputformat M.FixedLengthInputFormat no-mapper no-reducer" + sequence, "Output ValueClass:IO.BytesWritable "},
		{"...map.output.key.class mapred.mapoutput.key.class", "IO.LongWritable", "no-mapper", "Shuffle KeyClass:long "},
		{"...map.output.value.class mapred.mapoutput.value.class", "IO.Text", "-D mapred.output.value.class=IO.IntWritable no-mapper no-reducer", "Shuffle KeyClass:long "},
		{"...output.textoutputformat.separator mapred.textoutputformat.separator", ";", "", "Output Separator:; "},
		{"...output.fileoutputformat.compress mapred.output.compress", "true", "", "Output Codec:deflate "},
		{"...output.fileoutputformat.compress.codec mapred.output.compression.codec", "IO.compress.Lz4Codec", compressed, "Output Codec:hadoop-lz4 "},
		{"...output.fileoutputformat.compress.type mapred.output.compression.type", "BLOCK", compressed + sequence, "Output BlockCompress:true"},
		{"...output.fileoutputformat.compress.type mapred.output.compression.type", "NONE", compressed + sequence, "Output Codec: "},
		{"io.seqfile.compress.blocksize", "77", compressed + " -D mapred.output.compression.type=BLOCK" + sequence, "Output BlockSize:77"},
		{"...fileoutputcommitter.marksuccessfuljobs", "false", "", "Unmarked true"},
		{"...fieldsel.data.field.separator mapred.data.field.separator", ";", selecting, "Mapper Source:1 Separator:; "},
		{"...fieldsel.map.output.key.value.fields.spec map.output.key.value.fields.spec", "2:", selecting, "Mapper Key:[{First:2 Last:2}]"},
		{"...fieldsel.reduce.output.key.value.fields.spec reduce.output.key.value.fields.spec", ":3-", selecting, "Reducer HasRest:true Rest:3"},
		{"...task.timeout mapred.task.timeout", "1500", "", "Timeout 1.5s"},
		{"...map.maxattempts mapred.map.max.attempts", "2", "", "Attempts 2 4"},
		{"...reduce.maxattempts mapred.reduce.max.attempts", "2", "", "Attempts 4 2"},
		{"...task.io.sort.mb io.sort.mb", "1", "", ""},
		{"...task.io.sort.factor io.sort.factor", "2", "", ""},
		{"...map.sort.spill.percent io.sort.spill.percent", "0.5", "", ""},
		{"...map.combine.minspills min.num.spills.for.combine", "1", "", ""},
		{"...map.output.compress mapred.compress.map.output", "true", "", ""},
		{"...map.output.compress.codec mapred.map.output.compression.codec", "com.hadoop.LzoCodec", "", ""},
		{"...map.memory.mb mapred.job.map.memory.mb", "9", "", ""},
		{"...reduce.memory.mb mapred.job.reduce.memory.mb", "9", "", ""},
		{"...map.speculative mapred.map.tasks.speculative.execution", "false", "", ""},
		{"...reduce.speculative mapred.reduce.tasks.speculative.execution", "false", "", ""},
		{"...job.queuename mapred.job.queue.name", "slow", "", ""},
		{"...job.priority mapred.job.priority", "HIGH", "", ""},
		{"...job.reduce.slowstart.completedmaps mapred.reduce.slowstart.completed.maps", "1", "", ""},
		{"...framework.name", "local", "", ""},
		{"...output.basename", "chunk", "", ""},
	} {
		names := strings.Fields(strings.Replace(c.names, "...", "mapreduce.", 1))
		exported := "Env " + strings.ReplaceAll(names[0], ".", "_") + "=" + strings.ReplaceAll(c.value, "~", " ") + " "
		for _, name := range names {
			tested[name] = true
			line := "-D " + name + "=" + c.value + " " + c.rest
			expectShown(t, [][2]string{{line, exported}})
			if c.effect == "" {
				continue
			}
			expectShown(t, [][2]string{{line, c.effect}})
			if without, err := parseLine(c.rest); err == nil && shows(without, c.effect) {
				t.Errorf("%q shows even without %s", c.effect, name)
			}
		}
	}
	for name, p := range properties {
		if !tested[name] && p != inputDir && p != outputDir {
			t.Errorf("%s has no case", name)
		}
	}
}

func TestPresets(t *testing.T) {
	inFolder(t)
	expectShown(t, [][2]string{
		{"", "Attempts 4 4"}, {"", "Timeout 10m0s"}, {"", "Splitting Size:100 "}, {"", "Shuffle Partitions:1 Hash:3 "},
		{"", "Env mapreduce_task_io_sort_mb=100 "},
		{"", "Env mapreduce_input_fileinputformat_inputdir=file:HERE/in "},
		{"", "Env mapreduce_output_fileoutputformat_outputdir=file:HERE/out "},
		{"-D mapreduce.job.maps=0", "Splitting Size:100 "},
		{"-D mapreduce.job.reduces=5 -D mapred.reduce.tasks=", "Shuffle Partitions:1 "},
	})
	for _, variable := range mustParse(t, "-D mapred.job.name=x -D empty= -D mrstream.resume=true").Job.Env {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains([]string{"mapred_job_name", "empty", "mrstream_resume"}, name) {
			t.Errorf("%s is exported", variable)
		}
	}
}

func TestExpansion(t *testing.T) {
	t.Setenv("TIDE", "high")
	t.Setenv("BLANK", "")
	b := builder{settings: map[string]string{"a": "${b}", "b": "x", "x.y": "z", "self": "${self}!", "mapreduce.job.name": "n"}}
	for text, want := range map[string]string{
		"${a}${a}": "xx", "${${b}.y}": "z", "${none}-${b}": "${none}-x", "${self}": "${self}", "$b ${ b}": "$b ${ b}",
		"${env.TIDE}": "high", "${env.NO_SUCH}": "${env.NO_SUCH}", "${env.BLANK:-d}${env.BLANK-e}${env.NO_SUCH-f}": "df",
		"${mapred.job.name}": "n", "${mapreduce.job.reduces}": "1",
	} {
		if got := b.expand(text); got != want || b.err != nil {
			t.Errorf("%s: got %q, %v; want %q", text, got, b.err, want)
		}
	}
}
