package engine

import (
	"fmt"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// takeHeader makes sure that a map task's CSV has the header of those before it.
func (s *stepRun) takeHeader(out *mapOutput, e *ledger.Entry) error {
	header := e.Result.Header
	switch {
	case !header.IsSet():
	case !out.header.IsSet():
		out.header, out.headerFrom = header, s.sources[e.ID.Index].File().Name
	case !header.Equal(out.header) && s.step.Shuffle.HeaderMatch != "":
		return errHeadersDiffer(out.header.Line, out.headerFrom, header.Line, s.describeTask(e.ID))
	case !header.Equal(out.header):
		advice := "all must have the same columns in the same order"
		if s.step.Mappers[s.sources[e.ID.Index].Mapper].IsProcess() {
			advice = "each mapper process must print the same header before its rows"
		}
		return fmt.Errorf("%sthe header is %s for %s, but %s for %s; %s", s.run.console.stepPrefix(s.step.Number),
			out.header, out.headerFrom, header, s.sources[e.ID.Index].File().Name, advice)
	}
	return nil
}

// checkFields fails a step none of whose records has a path that it uses, since that is a slip.
func (s *stepRun) checkFields(counts tally.Fields) error {
	for _, field := range counts {
		if !field.Required || field.Records == 0 || field.Missing < field.Records {
			continue
		}
		seen := "they are not JSON objects, and an array of records needs --input-format json-array"
		if field.Seen != "" {
			seen = "the fields seen are " + field.Seen
		}
		if folder := strings.TrimPrefix(field.Name, ".") + "="; strings.Contains("/"+s.sources[0].File().Path, "/"+folder) {
			seen += "; a folder such as " + folder + "... adds its field to Parquet only below an input, so give the folder above it, or quote the glob"
		}
		return fmt.Errorf("%sno record has the field %s; %s", s.run.console.stepPrefix(s.step.Number), field.Name, seen)
	}
	return nil
}

func (s *stepRun) warnOfMissing(counts tally.Fields) {
	for _, field := range counts {
		if field.Missing == 0 {
			continue
		}
		meaning := "empty"
		if field.Required {
			meaning = "null"
		}
		s.run.console.warnf("%sthe field %s is missing from %s of %s, where it counts as %s",
			s.run.console.stepPrefix(s.step.Number), field.Name, text.Number(field.Missing), text.Count(field.Records, "record"), meaning)
	}
}
