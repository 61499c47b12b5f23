package plan

import (
	"context"
	"fmt"

	"github.com/mrstream/mrstream/internal/format"
)

// A Request is the input of a job's first step.
type Request struct {
	Inputs []string
	// Listed inputs are the files themselves, and are not expanded. There may be none.
	Listed    bool
	Splitting Splitting

	// MapFor has a pattern for each mapper of its own, in the order of Step.Mappers.
	// The mapper after those takes the other files, if HasMapper is set.
	MapFor    []string
	HasMapper bool
	// CSV has the patterns of the files that are CSV.
	CSV []string
}

// Sources finds and probes the inputs, and divides them among map tasks.
func (r Request) Sources(reader format.Reader) (sources []Source, warnings []string, err error) {
	names, empty := r.Inputs, []string(nil)
	if !r.Listed {
		if names, empty, err = Expand(r.Inputs); err != nil {
			return nil, nil, err
		}
	}
	for _, folder := range empty {
		warnings = append(warnings, fmt.Sprintf("input %s holds no files (names that start with _ or . are skipped)", folder))
	}
	files := make([]format.File, len(names))
	for i, name := range names {
		if err := context.Cause(reader.Context); err != nil {
			return nil, nil, err
		}
		if files[i], err = reader.Probe(name); err != nil {
			return nil, nil, err
		}
	}
	sources, err = Sources(files, r.Splitting)
	return sources, warnings, err
}
