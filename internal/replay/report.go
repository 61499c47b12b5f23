package replay

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

type reporter struct {
	workdir.Failure
	ctx  context.Context
	out  io.Writer
	text strings.Builder
}

func (r *reporter) headline(format string, args ...any) {
	r.text.WriteString(text.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (r *reporter) field(label string, values ...string) {
	r.text.WriteString(text.Rows(label, text.LabelWidth, values...))
}

func (r *reporter) write(found *task.Finding) (err error) {
	switch {
	case found.Failure == nil && r.Apart:
		r.headline("the %s succeeds on this machine: unless it has been mended, the node lacked a file (--ship), a variable (--env) or something in its image", r.Role)
	case found.Failure == nil:
		r.headline("the %s now succeeds on the task's whole input: it has been mended, or no single record is to blame, but something that comes and goes", r.Role)
	case found.Units == 0:
		r.headline("no single record is to blame: the task has none, and the %s fails on an empty input", r.Role)
	case found.To == 0:
		r.headline("no single record is to blame: the %s fails whatever it is given", r.Role)
	case r.Role == task.Mapper && r.Spec.Step.Input.IsWhole():
		r.headline("%s: this file breaks the mapper", found.Records[0].Place)
	case r.Role == task.Mapper:
		err = r.records(found)
	default:
		r.groups(found)
	}
	if err != nil {
		return err
	}
	if found.Typical {
		r.field("note", "all the others that were tried break it too")
	}
	r.field("command", strings.Split(r.Spec.Program(r.Role).Command, "\n")...)
	if found.Failure != nil {
		r.field("result", found.Failure.Error())
		r.field("stderr", found.Failure.Exit.Stderr...)
	}
	_, err = io.WriteString(r.out, r.text.String())
	return err
}

func (r *reporter) records(found *task.Finding) error {
	records := found.Records
	at, err := places(r.ctx, r.Spec, records)
	if err != nil {
		return err
	}
	content := func(i int) []string { return strings.Split(strings.TrimSuffix(string(records[i].Content), "\n"), "\n") }
	if found.To-found.From == 1 {
		r.headline("%s: this record breaks the mapper", at[0])
		r.field("record", content(0)...)
	} else {
		r.headline("no single record is to blame: the mapper fails on the %s from %s to %s together", text.Count(found.To-found.From, "record"), at[0], at[1])
		r.field("first", content(0)...)
		r.field("last", content(1)...)
	}
	if layout := at[0].Split.File.Layout; layout.KeepsRecords() {
		r.field("note", "the input was cut at any line; to try whole records, run the job with "+layout.Advice().Flag)
	}
	return nil
}

func (r *reporter) groups(found *task.Finding) {
	first, last := found.Groups[0], found.Groups[1]
	spec := *r.Spec.Step.Shuffle
	spec.Header = found.Header
	key := func(lines []string) string { return text.Excerpt(spec.KeyOf([]byte(lines[0]))) }
	if found.To-found.From == 1 {
		r.headline("key %s: this group breaks the %s", key(first), r.Role)
		r.field("records", first...)
		return
	}
	r.headline("no single key group is to blame: the %s fails on the %s from key %s to key %s together",
		r.Role, text.Count(found.To-found.From, "group"), key(first), key(last))
}

// places returns where a mapper's units stand in their files.
func places(ctx context.Context, spec task.Spec, records []task.BadRecord) ([]format.Place, error) {
	found := make([]format.Place, len(records))
	for i, record := range records {
		found[i] = record.Place
	}
	reader := format.Reader{Options: spec.Step.Input, Context: ctx, Store: stores.Open(ctx, spec.Access), Memory: spec.Share.Decoder}
	return found, reader.Resolve(found)
}
