package hadoop

import (
	"maps"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/writable"
)

const (
	mapredPackage    = "org.apache.hadoop.mapred."
	libPackage       = mapredPackage + "lib."
	ioPackage        = "org.apache.hadoop.io."
	streamingPackage = "org.apache.hadoop.streaming."
)

// choose returns what a class stands for, and refuses one that is not in the table.
func choose[T any](b *builder, setting, class string, table map[string]T) T {
	choice, known := table[strings.TrimSpace(class)]
	if !known {
		b.failf("%s: the class %s is not supported, since no Java runs here; choose one of %s",
			setting, class, strings.Join(slices.Sorted(maps.Keys(table)), ", "))
	}
	return choice
}

// types are the classes of a pair.
type types struct{ key, value writable.Class }

var textTypes = types{writable.Text, writable.Text}

func (t types) String() string { return "(" + simpleName(t.key) + ", " + simpleName(t.value) + ")" }

func simpleName(c writable.Class) string {
	return c.JavaName()[strings.LastIndex(c.JavaName(), ".")+1:]
}

func (b *builder) writableClass(setting, class string) writable.Class {
	table := map[string]writable.Class{}
	for c := range writable.Opaque {
		table[c.JavaName()] = c
	}
	return choose(b, setting, class, table)
}

// declaredTypes returns what the job says that its maps and its output hold. A command's
// framing decides that, and otherwise the properties do.
func (b *builder) declaredTypes(mapper, reducer program, mapOnly bool) (mapTypes, jobTypes types) {
	read := func(p *property, otherwise writable.Class) writable.Class {
		if b.text(p) == "" {
			return otherwise
		}
		return b.writableClass(p.name, b.text(p))
	}
	mapIsFramed := mapper.isCommand() || b.isSet(mapStreams.output)
	switch {
	case reducer.isCommand() || b.isSet(reduceStreams.output):
		jobTypes = b.framing(reduceStreams.output).prints
	case mapIsFramed && mapOnly:
		jobTypes = b.framing(mapStreams.output).prints
	default:
		jobTypes = types{read(jobKeyClass, writable.Long), read(jobValueClass, writable.Text)}
	}
	if mapIsFramed {
		return b.framing(mapStreams.output).prints, jobTypes
	}
	return types{read(mapKeyClass, jobTypes.key), read(mapValueClass, jobTypes.value)}, jobTypes
}

// remedy says how to make the types that a job declares those that it has got. They
// come from the framing, if that property is set, and else from key and value.
func (b *builder) remedy(got, declared types, framing, key, value *property) string {
	if b.isSet(framing) {
		return "leave out -io and " + framing.name
	}
	fix := "declare them with"
	if got.key != declared.key {
		fix += " -D " + key.name + "=" + got.key.JavaName()
	}
	if got.value != declared.value {
		fix += " -D " + value.name + "=" + got.value.JavaName()
	}
	return fix
}

// checkMapTypes refuses the pairs that Hadoop's shuffle would fail on.
func (b *builder) checkMapTypes(got, declared types) {
	if got != declared {
		b.failf("type mismatch: the mapper gives %s pairs, but the job declares %s; to pass lines on use -mapper cat, or else %s",
			got, declared, b.remedy(got, declared, mapStreams.output, mapKeyClass, mapValueClass))
	}
}

// checkOutputTypes refuses the pairs that Hadoop could not put in the job's SequenceFiles.
func (b *builder) checkOutputTypes(got, declared types) {
	if got != declared {
		b.failf("type mismatch: the output has %s pairs, but the job declares a SequenceFile of %s; %s",
			got, declared, b.remedy(got, declared, reduceStreams.output, jobKeyClass, jobValueClass))
	}
}
