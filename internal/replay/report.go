package replay

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/internal/workdir"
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

func (r *reporter) write(s *task.Specimen, found finding) (err error) {
	switch {
	case found.failure == nil:
		r.headline("the %s now succeeds on the task's whole input: it has been mended, or no single record is to blame, but something that comes and goes", r.Role)
	case s.Units == 0:
		r.headline("no single record is to blame: the task has none, and the %s fails on an empty input", r.Role)
	case found.to == 0:
		r.headline("no single record is to blame: the %s fails whatever it is given", r.Role)
	case r.Role == task.Mapper:
		err = r.records(s, found)
	default:
		err = r.groups(s, found)
	}
	if err != nil {
		return err
	}
	if found.typical {
		r.field("note", "all the others that were tried break it too")
	}
	r.field("command", strings.Split(r.Spec.Program(r.Role).Command, "\n")...)
	if found.failure != nil {
		r.field("result", found.failure.Error())
		r.field("stderr", found.failure.Exit.Stderr...)
	}
	_, err = io.WriteString(r.out, r.text.String())
	return err
}

func (r *reporter) records(s *task.Specimen, found finding) error {
	records, err := s.Records([]int64{found.from, found.to - 1})
	if err != nil {
		return err
	}
	at, err := places(r.ctx, r.Spec, records)
	if err != nil {
		return err
	}
	content := func(i int) string { return string(bytes.TrimSuffix(records[i].Content, []byte("\n"))) }
	if found.to-found.from == 1 {
		r.headline("%s: this record breaks the mapper", at[0])
		r.field("record", content(0))
		return nil
	}
	r.headline("no single record is to blame: the mapper fails on the %s from %s to %s together", text.Count(found.to-found.from, "record"), at[0], at[1])
	r.field("first", content(0))
	r.field("last", content(1))
	return nil
}

const (
	shownLines = 10
	shownBytes = 1 << 10
)

func (r *reporter) groups(s *task.Specimen, found finding) error {
	first, err := groupLines(s, found.from)
	if err != nil {
		return err
	}
	key := func(lines []string) string { return text.Excerpt(r.Spec.Step.Shuffle.KeyOf([]byte(lines[0]))) }
	if found.to-found.from == 1 {
		r.headline("key %s: this group breaks the %s", key(first), r.Role)
		r.field("records", first...)
		return nil
	}
	last, err := groupLines(s, found.to-1)
	if err == nil {
		r.headline("no single key group is to blame: the %s fails on the %s from key %s to key %s together",
			r.Role, text.Count(found.to-found.from, "group"), key(first), key(last))
	}
	return err
}

// groupLines returns the start of a group, and a count of the rest.
func groupLines(s *task.Specimen, group int64) ([]string, error) {
	section, err := s.Section(group, group+1)
	if err != nil {
		return nil, err
	}
	var lines []string
	count, continued := 0, false
	for in := bufio.NewReaderSize(section, shownBytes); ; {
		line, err := in.ReadSlice('\n')
		if len(line) > 0 && !continued {
			if count++; count <= shownLines {
				lines = append(lines, strings.TrimSuffix(string(line), "\n"))
			}
		}
		continued = errors.Is(err, bufio.ErrBufferFull)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !continued {
			return nil, err
		}
	}
	if count > shownLines {
		lines = append(lines, fmt.Sprintf("... and %s more", text.Number(count-shownLines)))
	}
	return lines, nil
}

// places returns where a mapper's units stand in their files.
func places(ctx context.Context, spec task.Spec, records []task.BadRecord) ([]format.Place, error) {
	found := make([]format.Place, len(records))
	for i, record := range records {
		found[i] = record.Place
	}
	reader := format.Reader{Options: spec.Step.Input, Context: ctx, Store: store.Store{}.With(ctx), Memory: spec.Share.Decoder}
	return found, reader.Resolve(found)
}
