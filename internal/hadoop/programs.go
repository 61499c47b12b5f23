package hadoop

import (
	"math"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/shuffle/fieldsel"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/task"
)

// A program is a mapper, combiner or reducer.
type program struct {
	task.Program
	// prints is nil if it passes pairs on as they are.
	prints *types
}

func (p program) isCommand() bool { return len(p.Words) > 0 }

// gives returns the kinds of pair that come out when these go in.
func (p program) gives(taken []types) []types {
	if p.prints == nil || len(taken) == 0 && !p.isCommand() {
		return taken
	}
	return []types{*p.prints}
}

var (
	classed  = record.Wire{Framing: record.Classed}
	identity = program{Program: task.Program{In: classed, Out: classed}}
)

// A framing is one value of -io.
type framing struct {
	record.Framing
	prints types
}

var framings = map[string]framing{
	"text":        {record.Pairs, textTypes},
	"keyonlytext": {record.Keys, types{writable.Text, writable.Null}},
	"rawbytes":    {record.RawBytes, types{writable.Bytes, writable.Bytes}},
	"typedbytes":  {record.TypedBytes, types{writable.Typed, writable.Typed}},
}

func (b *builder) framing(p *property) framing {
	f, known := framings[strings.ToLower(b.text(p))]
	if !known {
		b.warnf("%q is taken as text, as in Hadoop; -io knows text, keyonlytext, rawbytes and typedbytes", b.text(p))
		return framings["text"]
	}
	return f
}

// The classes that can map or reduce, and whether each selects fields.
var (
	mapperClasses  = map[string]bool{libPackage + "IdentityMapper": false, libPackage + "FieldSelectionMapReduce": true}
	reducerClasses = map[string]bool{libPackage + "IdentityReducer": false, libPackage + "FieldSelectionMapReduce": true}
)

var javaClassName = regexp.MustCompile(`^([a-z][a-z0-9_]*\.)+[A-Z][\w$]*[a-z][\w$]*$`)

// programText returns what an option or its property names, and whether that is a class.
func (b *builder) programText(option string, fallback *property) (text string, isClass bool) {
	if !b.args.has(option) {
		return b.text(fallback), true
	}
	text = b.args.value(option)
	return text, javaClassName.MatchString(text) && !b.isProgram(text)
}

func (b *builder) mapper(plainText bool) program {
	text, isClass := b.programText("mapper", mapperClass)
	switch {
	case !isClass:
		p := b.command("mapper", mapStreams)
		if p.In.Framing == record.Pairs && b.boolean(ignoreKey, plainText) {
			p.In.Framing = record.Values
		}
		return p
	case text == "" || !choose(b, "-mapper", text, mapperClasses):
		return identity
	case plainText:
		return b.selection(text, mapSelection, fieldsel.MapValue)
	}
	return b.selection(text, mapSelection, fieldsel.MapPair)
}

// reducer returns the reducer or the combiner, which reads and prints as the reducer does.
func (b *builder) reducer(option string, fallback *property) program {
	text, isClass := b.programText(option, fallback)
	switch {
	case option == "reducer" && strings.EqualFold(text, "aggregate"):
		p := identity
		p.Command, p.Fold, p.prints = text, fold.Spec{Op: fold.HadoopAggregate}, &textTypes
		if b.isSet(maxUnique) {
			p.Fold.MaxUnique = int(min(b.number(maxUnique, 0, math.MaxInt64), math.MaxInt32))
		}
		return p
	case text == "NONE":
		return identity
	case !isClass:
		return b.command(option, reduceStreams)
	case text == "" || !choose(b, "-"+option, text, reducerClasses):
		return identity
	}
	return b.selection(text, reduceSelection, fieldsel.ReducePair)
}

func (b *builder) command(option string, s streams) program {
	out := b.framing(s.output)
	return program{prints: &out.prints, Program: task.Program{
		Command: b.args.value(option), Words: b.commandWords(option),
		In:  record.Wire{Framing: b.framing(s.input).Framing, Separator: b.text(s.inputSeparator)},
		Out: record.Wire{Framing: out.Framing, Separator: b.text(s.outputSeparator), KeyFields: max(b.integer(s.keyFields, math.MinInt32), 1)},
	}}
}

func (b *builder) selection(class string, lists *property, source fieldsel.Source) program {
	spec, err := fieldsel.Parse(b.text(lists), b.text(selectSeparator), source)
	if err != nil {
		b.failf("%s=%s: %w", lists, b.text(lists), err)
	} else if spec.SelectsNothing() {
		b.warnf("%s=%s selects no fields, since N- counts only among the values; write one such as 0:1-", lists, b.text(lists))
	}
	p := identity
	p.Command, p.Select, p.prints = class, spec, &textTypes
	return p
}

// checkTakes refuses pairs that a reducer or combiner of Hadoop's own would fail on.
func (b *builder) checkTakes(p program, pairs types) {
	if p.prints != nil && !p.isCommand() && pairs != textTypes {
		b.failf("type mismatch: %s takes %s pairs, but the map output is %s; use a mapper that prints text, such as -mapper cat", p.Command, textTypes, pairs)
	}
}

// connectPrograms follows the kinds of pair from the input to the output.
func (b *builder) connectPrograms(d *shape, in inputFormat, pairs []types) {
	partitions := b.integer(reduces, 0)
	hash := choose(b, "-partitioner", b.text(partitionerClass), partitioners)
	mapper, combiner, reducer := b.mapper(in == textInput), identity, identity
	if partitions > 0 {
		if reducer = b.reducer("reducer", reducerClass); reducer.Fold.Op != fold.HadoopAggregate {
			combiner = b.reducer("combiner", combinerClass)
		}
	}
	mapTypes, jobTypes := b.declaredTypes(mapper, reducer, partitions == 0)
	pairs = mapper.gives(pairs)
	if partitions > 0 {
		for _, got := range pairs {
			b.checkMapTypes(got, mapTypes)
			b.checkTakes(combiner, got)
			b.checkTakes(reducer, got)
			if combiner.prints != nil && *combiner.prints != got {
				b.failf("type mismatch: the combiner prints %s pairs, but must give back the mapper's %s; set %s as %s is, or leave out -combiner",
					combiner.prints, got, reduceStreams.output, mapStreams.output)
			}
		}
		d.Shuffle = b.shuffleSpec(partitions, hash, mapTypes.key, mapper.Out)
		pairs = reducer.gives(pairs)
	}
	d.Output = b.outputSpec(jobTypes, pairs)
	d.Mapper, d.Combiner, d.Reducer = mapper.Program, combiner.Program, reducer.Program

	// Text that no reducer changes goes through the shuffle as the very lines of the output, which is faster.
	lines := record.Wire{Framing: record.Pairs, Separator: d.Output.Separator}
	staysText := mapper.Out.Framing == record.Pairs && (combiner.prints == nil || combiner.In == lines && combiner.Out.Framing == record.Pairs)
	if reducer.prints == nil && staysText && d.Output.Format == output.Text && !strings.ContainsAny(lines.Separator, "\r\n") {
		d.Reducer.In, d.Reducer.Out = lines, lines
	}
}
