package hadoop

import (
	"fmt"
	"slices"
	"strings"
)

// An arity is how an option takes values.
type arity int

const (
	none  arity = iota
	first       // one; of several uses, the first counts
	each        // one at each use
	words       // every word up to the next option, at each use
)

// An Option is one row of the table from which come both parsing and help.
type Option struct {
	// Name has no dash, and Value is empty for a switch.
	Name, Value string
	arity       arity
	Usage       string
}

var genericOptions = []Option{
	{"D", "NAME=VALUE", each, "set a property"},
	{"conf", "FILE", each, "read properties from an XML file"},
	{"files", "A,B#NAME", first, "put files or folders in the task folder"},
	{"archives", "A,B#NAME", first, "unpack archives in the task folder"},
	{"fs", "URI", first, "the file system: local or file:///"},
	{"jt", "ADDRESS", first, "ignored"},
	{"libjars", "A,B", first, "ignored"},
	{"tokenCacheFile", "FILE", first, "ignored"},
}

var streamingOptions = []Option{
	{"input", "PATH...", words, "files, folders or globs (required)"},
	{"output", "DIR", first, "the folder to make (required)"},
	{"mapper", "CMD", first, "a command, run without a shell, or a class"},
	{"combiner", "CMD", first, "a command or class to run on sorted map output"},
	{"reducer", "CMD", first, "a command, a class, NONE or aggregate"},
	{"numReduceTasks", "N", first, "reducers; 0 for a map-only job (default: 1)"},
	{"inputformat", "CLASS", first, "default: TextInputFormat"},
	{"inputreader", "CLASS,K=V", first, "as in StreamXmlRecordReader,begin=<r>,end=</r>"},
	{"outputformat", "CLASS", first, "default: TextOutputFormat"},
	{"partitioner", "CLASS", first, "default: HashPartitioner"},
	{"io", "ID", first, "text, keyonlytext, rawbytes or typedbytes"},
	{"file", "PATH...", words, "put files in the task folder"},
	{"cmdenv", "NAME=VALUE", each, "a variable for the commands"},
	{"jobconf", "NAME=VALUE", each, "like -D, and wins over it"},
	{"lazyOutput", "", none, "write no empty parts"},
	{"cacheFile", "URI#NAME...", words, "like -files"},
	{"cacheArchive", "URI#NAME...", words, "like -archives"},
	{"additionalconfspec", "FILE", first, "like -conf"},
	{"dfs", "URI", first, "like -fs"},
	{"mapdebug", "CMD", first, "run when a map task fails the job"},
	{"reducedebug", "CMD", first, "run when a reduce task fails the job"},
	{"verbose", "", none, "ignored"},
	{"debug", "", none, "ignored"},
	{"background", "", none, "ignored"},
	{"help", "", none, "show this"},
	{"info", "", none, "show this"},
}

// Options lists the generic options, then the streaming ones.
func Options() []Option { return slices.Concat(genericOptions, streamingOptions) }

// Usage returns the help text.
func Usage() string {
	var help strings.Builder
	help.WriteString(`Usage: mrstream streaming [generic options] -input PATH -output DIR [options]
       mrstream streaming dumptb GLOB    print files as typed bytes
       mrstream streaming loadtb FILE    store typed bytes as a SequenceFile

Run a Hadoop Streaming command on this machine, to the same output.

Examples:
  mrstream streaming -files m.py,r.py -input logs -output out \
      -mapper m.py -reducer r.py
  mrstream streaming -D mrstream.jobs=4 -input logs -output out \
      -mapper ./m -reducer aggregate
`)
	list := func(title string, options []Option) {
		fmt.Fprintf(&help, "\n%s:\n", title)
		for _, o := range options {
			fmt.Fprintf(&help, "  %-26s %s\n", "-"+o.Name+" "+o.Value, o.Usage)
		}
	}
	list("Generic options, which come first", genericOptions)
	list("Streaming options", streamingOptions)
	return help.String()
}
