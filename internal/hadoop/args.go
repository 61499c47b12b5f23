package hadoop

import (
	"errors"
	"fmt"
	"path/filepath"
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

// An option is one row of the table from which come both parsing and help.
type option struct {
	name, value string
	arity       arity
	usage       string
}

var genericOptions = []option{
	{"D", "NAME=VALUE", each, "set a property"},
	{"conf", "FILE", each, "read properties from an XML file"},
	{"files", "A,B#NAME", first, "put files or folders in the task folder"},
	{"archives", "A,B#NAME", first, "unpack archives in the task folder"},
	{"fs", "URI", first, "the file system: local or file:///"},
	{"jt", "ADDRESS", first, "ignored"},
	{"libjars", "A,B", first, "ignored"},
	{"tokenCacheFile", "FILE", first, "ignored"},
}

var streamingOptions = []option{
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

// An Option is what help says of one. Name has no dash, and Value is empty for a switch.
type Option struct{ Name, Value, Usage string }

// Options lists the generic options, then the streaming ones.
func Options() (list []Option) {
	for _, o := range slices.Concat(genericOptions, streamingOptions) {
		list = append(list, Option{o.name, o.value, o.usage})
	}
	return list
}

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
	list := func(title string, options []option) {
		fmt.Fprintf(&help, "\n%s:\n", title)
		for _, o := range options {
			fmt.Fprintf(&help, "  %-26s %s\n", "-"+o.name+" "+o.value, o.usage)
		}
	}
	list("Generic options, which come first", genericOptions)
	list("Streaming options", streamingOptions)
	return help.String()
}

// ErrHelp is Parse's answer to -help and -info.
var ErrHelp = errors.New("help was asked for")

// arguments holds the values of each option that was given.
type arguments map[string][]string

func (a arguments) has(name string) bool { return len(a[name]) > 0 }

func (a arguments) value(name string) string {
	if !a.has(name) {
		return ""
	}
	return a[name][0]
}

// TrimLauncher drops the words that start the command on Hadoop, such as
// "hadoop jar hadoop-streaming.jar", and "streamjob".
func TrimLauncher(args []string) []string {
	for i, word := range args[:min(len(args), 3)] {
		name := filepath.Base(word)
		if name == "streaming" || strings.Contains(name, "streaming") && strings.HasSuffix(name, ".jar") && word[0] != '-' {
			args = args[i+1:]
			break
		}
		if !slices.Contains([]string{"hadoop", "yarn", "mapred", "jar"}, name) {
			break
		}
	}
	if len(args) > 0 && strings.EqualFold(args[0], "streamjob") {
		return args[1:]
	}
	return args
}

func findOption(table []option, word string) (option, bool) {
	i := slices.IndexFunc(table, func(o option) bool { return word == "-"+o.name || word == "--"+o.name })
	if i < 0 {
		return option{}, false
	}
	return table[i], true
}

// findGeneric also reads -Dname=value and -files=list, whose value it returns.
func findGeneric(word string) (o option, glued []string, ok bool) {
	if o, ok = findOption(genericOptions, word); ok {
		return o, nil, true
	}
	name, value, _ := strings.Cut(word, "=")
	if o, ok = findOption(genericOptions, name); ok {
		return o, []string{value}, true
	}
	value, ok = strings.CutPrefix(word, "-D")
	return genericOptions[0], []string{value}, ok
}

func parseArguments(args []string) (arguments, error) {
	given := arguments{}
	genericAllowed := true
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		o, values, isGeneric := findGeneric(word)
		if isGeneric && !genericAllowed {
			return nil, fmt.Errorf("-%s is a generic option; move it before -input and the other streaming options", o.name)
		}
		if !isGeneric {
			var known bool
			if o, known = findOption(streamingOptions, word); !known {
				return nil, unknownWord(word)
			}
			genericAllowed, values = false, nil
		}
		switch {
		case o.name == "help" || o.name == "info":
			return nil, ErrHelp
		case o.arity == none:
			values = []string{""}
		case values == nil:
			if values = args[:o.countValues(args)]; len(values) == 0 {
				return nil, fmt.Errorf("-%s needs a value, as in -%[1]s %s", o.name, o.value)
			}
			args = args[len(values):]
		}
		given[o.name] = append(given[o.name], values...)
	}
	return given, nil
}

func (o option) countValues(args []string) int {
	if o.arity == words {
		if next := slices.IndexFunc(args, func(word string) bool { return strings.HasPrefix(word, "-") }); next >= 0 {
			return next
		}
		return len(args)
	}
	if len(args) == 0 {
		return 0
	}
	if _, isOption := findOption(streamingOptions, args[0]); isOption {
		return 0
	}
	return 1
}

func unknownWord(word string) error {
	name, value, _ := strings.Cut(word, "=")
	_, isOption := findOption(streamingOptions, name)
	switch {
	case word == "-h":
		return ErrHelp
	case isOption:
		return fmt.Errorf("write %s with a space before its value: %[1]s %s", name, value)
	case strings.HasPrefix(word, "-"):
		return fmt.Errorf("unknown option %s; see mrstream streaming -help", word)
	case word == "jar" || strings.HasSuffix(word, ".jar"):
		return errors.New("mrstream stands in for the streaming jar only, and runs no other Java program")
	}
	return fmt.Errorf("%q belongs to no option; a command with arguments needs quotes, as in -mapper 'python3 m.py'", word)
}

func (b *builder) checkArguments() {
	if !b.args.has("input") || b.args.value("output") == "" {
		b.failf("-input and -output are both required; see mrstream streaming -help")
	}
	for _, o := range slices.Concat(genericOptions, streamingOptions) {
		if o.arity == first && len(b.args[o.name]) > 1 {
			b.warnf("-%s is given more than once; as in Hadoop, only the first counts: %s", o.name, b.args.value(o.name))
		}
	}
	if b.args.has("libjars") {
		b.warnf("-libjars is ignored, since no Java runs here")
	}
	if tracker := b.args.value("jt"); tracker != "" && tracker != "local" {
		b.warnf("-jt %s is ignored; the job runs on this machine", tracker)
	}
}
