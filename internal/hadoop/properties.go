package hadoop

// A property is one row of the table of those that are known.
type property struct {
	name, oldName string
	// preset is the value where none is given.
	preset string
	traits trait
}

type trait uint8

const (
	// announced presets are in Hadoop's default files, so that tasks see them.
	announced trait = 1 << iota
	// whole numbers are checked even where they have no effect.
	whole
)

// properties has every row below, under each of its names.
var properties = map[string]*property{}

func define(name, oldName, preset string, traits trait) *property {
	p := &property{name, oldName, preset, traits}
	if properties[name] = p; oldName != "" {
		properties[oldName] = p
	}
	return p
}

func (p *property) String() string { return p.name }

// currentName returns the name that a property is stored and exported under.
func currentName(name string) string {
	if p := properties[name]; p != nil {
		return p.name
	}
	return name
}

const tab = "\t"

var (
	reduces    = define("mapreduce.job.reduces", "mapred.reduce.tasks", "1", announced)
	mapCount   = define("mapreduce.job.maps", "mapred.map.tasks", "1", announced)
	_          = define("mapreduce.job.name", "mapred.job.name", "streamjob.jar", announced)
	userName   = define("mapreduce.job.user.name", "", "", 0)
	fileSystem = define("fs.defaultFS", "fs.default.name", "file:///", announced)
	framework  = define("mapreduce.framework.name", "", "", 0)
	inputDir   = define("mapreduce.input.fileinputformat.inputdir", "mapred.input.dir", "", 0)
	outputDir  = define("mapreduce.output.fileoutputformat.outputdir", "mapred.output.dir", "", 0)

	minSplit      = define("mapreduce.input.fileinputformat.split.minsize", "mapred.min.split.size", "0", announced)
	maxSplit      = define("mapreduce.input.fileinputformat.split.maxsize", "mapred.max.split.size", "0", 0)
	blockSize     = define("fs.local.block.size", "", "33554432", 0)
	recursive     = define("mapreduce.input.fileinputformat.input.dir.recursive", "mapred.input.dir.recursive", "false", 0)
	ignoreSubdirs = define("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", "", "false", 0)

	recordDelimiter = define("textinputformat.record.delimiter", "", "", 0)
	recordLength    = define("fixedlengthinputformat.record.length", "", "0", 0)
	maxLineLength   = define("mapreduce.input.linerecordreader.line.maxlength", "mapred.linerecordreader.maxlength", "", 0)
	inputSeparator  = define("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "key.value.separator.in.input.line", tab, 0)
	linesPerMap     = define("mapreduce.input.lineinputformat.linespermap", "mapred.line.input.format.linespermap", "1", announced)
	readerClass     = define(readerPrefix+"class", "", "", 0)
	readerBegin     = define(readerPrefix+"begin", "", "", 0)
	readerEnd       = define(readerPrefix+"end", "", "", 0)
	readerRegexps   = define(readerPrefix+"slowmatch", "", "false", 0)

	mapStreams = streams{
		input:           define("stream.map.input", "", "text", 0),
		inputSeparator:  define("stream.map.input.field.separator", "", tab, 0),
		output:          define("stream.map.output", "", "text", 0),
		outputSeparator: define("stream.map.output.field.separator", "", tab, 0),
		keyFields:       define("stream.num.map.output.key.fields", "", "1", 0),
	}
	reduceStreams = streams{
		input:           define("stream.reduce.input", "", "text", 0),
		inputSeparator:  define("stream.reduce.input.field.separator", "", tab, 0),
		output:          define("stream.reduce.output", "", "text", 0),
		outputSeparator: define("stream.reduce.output.field.separator", "", tab, 0),
		keyFields:       define("stream.num.reduce.output.key.fields", "", "1", 0),
	}
	ignoreKey     = define("stream.map.input.ignoreKey", "", "", 0)
	exitIsFailure = define("stream.non.zero.exit.is.failure", "", "true", 0)
	reportPrefix  = define("stream.stderr.reporter.prefix", "", "reporter:", 0)
	truncateLimit = define("stream.jobconf.truncate.limit", "", "-1", 0)
	counterLimit  = define("mapreduce.job.counters.max", "mapreduce.job.counters.limit", "120", announced)
	cacheFiles    = define("mapreduce.job.cache.files", "mapred.cache.files", "", 0)
	cacheArchives = define("mapreduce.job.cache.archives", "mapred.cache.archives", "", 0)

	mapperClass      = define("mapred.mapper.class", "", "", 0)
	combinerClass    = define("mapred.combiner.class", "", "", 0)
	reducerClass     = define("mapred.reducer.class", "", "", 0)
	partitionerClass = define("mapred.partitioner.class", "", libPackage+"HashPartitioner", 0)
	newPartitioner   = define("mapreduce.job.partitioner.class", "mapreduce.partitioner.class", "", 0)

	keySeparator       = define("mapreduce.map.output.key.field.separator", "map.output.key.field.separator", tab, 0)
	partitionerOptions = define("mapreduce.partition.keypartitioner.options", "mapred.text.key.partitioner.options", "", 0)
	partitionerFields  = define("num.key.fields.for.partition", "", "", 0)
	comparatorClass    = define("mapreduce.job.output.key.comparator.class", "mapred.output.key.comparator.class", "", 0)
	comparatorOptions  = define("mapreduce.partition.keycomparator.options", "mapred.text.key.comparator.options", "", 0)
	groupingClass      = define("mapreduce.job.output.group.comparator.class", "mapred.output.value.groupfn.class", "", 0)
	maxUnique          = define("aggregate.max.num.unique.values", "", "", 0)

	jobKeyClass   = define("mapreduce.job.output.key.class", "mapred.output.key.class", ioPackage+"LongWritable", 0)
	jobValueClass = define("mapreduce.job.output.value.class", "mapred.output.value.class", ioPackage+"Text", 0)
	mapKeyClass   = define("mapreduce.map.output.key.class", "mapred.mapoutput.key.class", "", 0)
	mapValueClass = define("mapreduce.map.output.value.class", "mapred.mapoutput.value.class", "", 0)

	outputSeparator = define("mapreduce.output.textoutputformat.separator", "mapred.textoutputformat.separator", tab, 0)
	compress        = define("mapreduce.output.fileoutputformat.compress", "mapred.output.compress", "false", announced)
	compressCodec   = define("mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec", ioPackage+"compress.DefaultCodec", announced)
	compressType    = define("mapreduce.output.fileoutputformat.compress.type", "mapred.output.compression.type", "RECORD", announced)
	compressBlock   = define("io.seqfile.compress.blocksize", "", "1000000", announced)
	markSuccess     = define("mapreduce.fileoutputcommitter.marksuccessfuljobs", "", "true", 0)

	selectSeparator = define("mapreduce.fieldsel.data.field.separator", "mapred.data.field.separator", tab, 0)
	mapSelection    = define("mapreduce.fieldsel.map.output.key.value.fields.spec", "map.output.key.value.fields.spec", "0-:", 0)
	reduceSelection = define("mapreduce.fieldsel.reduce.output.key.value.fields.spec", "reduce.output.key.value.fields.spec", "0-:", 0)

	taskTimeout    = define("mapreduce.task.timeout", "mapred.task.timeout", "600000", announced)
	mapAttempts    = define("mapreduce.map.maxattempts", "mapred.map.max.attempts", "4", announced)
	reduceAttempts = define("mapreduce.reduce.maxattempts", "mapred.reduce.max.attempts", "4", announced)

	// These only tune Hadoop. They are here for their old names and their presets,
	// or so as not to be taken for misspellings.
	_ = define("stream.minRecWrittenToEnableSkip_", "", "", whole)
	_ = define("mapreduce.task.io.sort.mb", "io.sort.mb", "100", announced|whole)
	_ = define("mapreduce.task.io.sort.factor", "io.sort.factor", "10", announced|whole)
	_ = define("mapreduce.map.sort.spill.percent", "io.sort.spill.percent", "0.80", announced)
	_ = define("mapreduce.map.combine.minspills", "min.num.spills.for.combine", "", whole)
	_ = define("mapreduce.map.output.compress", "mapred.compress.map.output", "false", announced)
	_ = define("mapreduce.map.output.compress.codec", "mapred.map.output.compression.codec", "", 0)
	_ = define("mapreduce.map.memory.mb", "mapred.job.map.memory.mb", "", 0)
	_ = define("mapreduce.reduce.memory.mb", "mapred.job.reduce.memory.mb", "", 0)
	_ = define("mapreduce.map.speculative", "mapred.map.tasks.speculative.execution", "", 0)
	_ = define("mapreduce.reduce.speculative", "mapred.reduce.tasks.speculative.execution", "", 0)
	_ = define("mapreduce.job.queuename", "mapred.job.queue.name", "default", announced)
	_ = define("mapreduce.job.priority", "mapred.job.priority", "", 0)
	_ = define("mapreduce.job.reduce.slowstart.completedmaps", "mapred.reduce.slowstart.completed.maps", "", 0)
	_ = define("mapreduce.output.basename", "", "", 0)
)

const readerPrefix = "stream.recordreader."

// streams are the properties for what a mapper, or a reducer, reads and prints.
type streams struct{ input, inputSeparator, output, outputSeparator, keyFields *property }
