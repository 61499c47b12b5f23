package engine

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// An outputHeader is the header that all of the last step's tasks must print, unless they print nothing.
type outputHeader struct {
	bytes []byte
	// from is the task that printed it. It is nil until one has printed anything.
	from *task.ID
}

// take compares the header of a task that has printed something with those before it.
func (h *outputHeader) take(header []byte, step *stepRun, from task.ID) error {
	switch {
	case h.from == nil:
		h.bytes, h.from = bytes.Clone(header), &from
	case bytes.Equal(header, h.bytes):
	case from.Index < h.from.Index:
		return errHeadersDiffer(header, step.describeTask(from), h.bytes, step.describeTask(*h.from))
	default:
		return errHeadersDiffer(h.bytes, step.describeTask(*h.from), header, step.describeTask(from))
	}
	return nil
}

// errHeadersDiffer shows the first line in which two headers differ.
func errHeadersDiffer(a []byte, aFrom string, b []byte, bFrom string) error {
	aLines, bLines := slices.Collect(bytes.Lines(a)), slices.Collect(bytes.Lines(b))
	at := 0
	for at < min(len(aLines), len(bLines)) && bytes.Equal(aLines[at], bLines[at]) {
		at++
	}
	show := func(lines [][]byte) string {
		if at >= len(lines) {
			return "missing"
		}
		return text.Excerpt(bytes.TrimSuffix(lines[at], []byte{'\n'}))
	}
	what := "the header"
	if max(len(aLines), len(bLines)) > 1 {
		what = fmt.Sprintf("line %d of the header", at+1)
	}
	return fmt.Errorf("%s is %s for %s, but %s for %s; with --keep-header, every task must print the same header before its records",
		what, show(aLines), aFrom, show(bLines), bFrom)
}

// describeTask names a task of the step's last phase by its input.
func (s *stepRun) describeTask(id task.ID) string {
	if id.Reduce {
		return fmt.Sprint("reduce task ", id.Index+1)
	}
	source := s.sources[id.Index]
	if source.IsStream() {
		return source.File().Name
	}
	return task.Spec{Splits: source.Splits}.DescribeInput()
}

// checkHeader fails the job as soon as a task's header is not that of the others.
func (s *stepRun) checkHeader(e *ledger.Entry) error {
	records := e.Result.Totals.ReduceOut
	if s.step.Shuffle == nil {
		records = e.Result.Totals.MapOut
	}
	if !s.step.Output.Header.Keep || e.Result.OutputHeader == nil && records == 0 {
		return nil
	}
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.run.header.take(e.Result.OutputHeader, s, e.ID)
}

// settleHeader goes through all the last step's results, since some may be an earlier run's.
func (r *run) settleHeader() error {
	last := r.lastStep()
	if !last.step.Output.Header.Keep {
		return nil
	}
	r.header = outputHeader{}
	return r.ledger.Each(last.lastPhase(), last.checkHeader)
}

// headerFilter returns the printer's filter, which prints the first header and drops the others.
// It is nil if the job keeps no header.
func (p *phaseRun) headerFilter() func(source int, stdout io.Writer) io.Writer {
	spec, known := p.step.step.Output, &outputHeader{}
	if !spec.Header.Keep {
		return nil
	}
	return func(source int, stdout io.Writer) io.Writer {
		return output.TakeHeader(stdout, func(header []byte) error {
			if len(header) == 0 {
				return nil
			}
			first := known.from == nil
			err := known.take(header, p.step, task.ID{Reduce: p.Reduce, Index: source})
			p.failOn(err) // The task that is printing is not to blame.
			if err != nil || !first {
				return err
			}
			return spec.WriteHeader(stdout, header)
		})
	}
}
