package hadoop

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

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

func findOption(table []Option, word string) (Option, bool) {
	i := slices.IndexFunc(table, func(o Option) bool { return word == "-"+o.Name || word == "--"+o.Name })
	if i < 0 {
		return Option{}, false
	}
	return table[i], true
}

// findGeneric also reads -Dname=value and -files=list, whose value it returns.
func findGeneric(word string) (o Option, glued []string, ok bool) {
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
			return nil, fmt.Errorf("-%s is a generic option; move it before -input and the other streaming options", o.Name)
		}
		if !isGeneric {
			var known bool
			if o, known = findOption(streamingOptions, word); !known {
				return nil, unknownWord(word)
			}
			genericAllowed, values = false, nil
		}
		switch {
		case o.Name == "help" || o.Name == "info":
			return nil, ErrHelp
		case o.arity == none:
			values = []string{""}
		case values == nil:
			if values = args[:o.countValues(args)]; len(values) == 0 {
				return nil, fmt.Errorf("-%s needs a value, as in -%[1]s %s", o.Name, o.Value)
			}
			args = args[len(values):]
		}
		given[o.Name] = append(given[o.Name], values...)
	}
	return given, nil
}

func (o Option) countValues(args []string) int {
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
	for _, o := range Options() {
		if o.arity == first && len(b.args[o.Name]) > 1 {
			b.warnf("-%s is given more than once; as in Hadoop, only the first counts: %s", o.Name, b.args.value(o.Name))
		}
	}
	if b.args.has("libjars") {
		b.warnf("-libjars is ignored, since no Java runs here")
	}
	if tracker := b.args.value("jt"); tracker != "" && tracker != "local" {
		b.warnf("-jt %s is ignored; the job runs on this machine", tracker)
	}
}
