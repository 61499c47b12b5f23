package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// A Request is the input of a job's first step.
type Request struct {
	Inputs []string
	// FilesFrom is a list of more inputs, and Exclude has the patterns of those to leave out.
	FilesFrom string
	Exclude   []string
	// Listed inputs are the files themselves, and are not expanded. There may be none.
	Listed bool
	// ListedFrom has the inputs that those were found by, if they were.
	ListedFrom []string
	Splitting  Splitting
	Skipping   Skipping
	// Naming is set if each file is to have its own in the output. List then fills in names.
	Naming *Naming
	names  map[string]string

	// MapFor has a pattern for each mapper of its own, in the order of Step.Mappers.
	// The mapper after those takes the other files, if HasMapper is set.
	MapFor    []string
	HasMapper bool
	// CSV has the patterns of the files that are CSV.
	CSV []string
	// Numbered is set where no mapper reads the rows of those, and no field has a name.
	Numbered *FieldsInUse
	// Enough, if set, has all the fields that the step uses, so that other columns of Parquet need not be read.
	Enough []parquet.Path
}

// Sources finds and probes the inputs, and divides them among map tasks. Where the step picks
// columns, it completes the reader's options with the job's header.
func (r Request) Sources(reader *format.Reader) (sources []Source, warnings []string, err error) {
	r, warnings, err = r.List(*reader)
	if err != nil {
		return nil, nil, err
	}
	inputs, err := r.probe(*reader, r.Inputs)
	if err == nil {
		inputs, err = r.Skipping.dropDamaged(*reader, inputs)
	}
	if err == nil {
		var ofTables []string
		ofTables, err = r.settleTables(reader, inputs)
		warnings = append(warnings, ofTables...)
	}
	if err == nil && reader.PicksColumns() && reader.Format != format.Parquet {
		err = settleHeader(reader, inputs)
		if doubt := reader.Header.Doubt(); doubt != "" && reader.CSVSeparator == "" {
			warnings = append(warnings, doubt)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if r.Numbered != nil {
		misread, err := r.Numbered.checkNumbered(*reader, inputs)
		if err != nil {
			return nil, nil, err
		}
		warnings = append(warnings, misread...)
	}
	warnings = slices.Concat(warnings, shadowedMappers(r.MapFor, inputs), missedCSV(r.CSV, inputs), unreadParquet(inputs), reader.Suspect(filesOf(inputs)))
	sources, err = divide(inputs, r.Splitting, *reader)
	for i := range sources {
		sources[i].Name = r.names[sources[i].File().Path]
	}
	warnings = append(warnings, cutCSV(sources)...)
	if !r.Splitting.Gather { // Without a mapper, a header is a record wherever its file stands.
		warnings = append(warnings, packedCSV(sources)...)
	}
	return sources, warnings, err
}

// sumBudget is how much of a job's input is read for checksums before any task starts.
const sumBudget = 64 << 20

func (r Request) probe(reader format.Reader, names []string) ([]input, error) {
	mappers, err := firstMatches("--map-for", r.MapFor, names)
	if err != nil {
		return nil, err
	}
	csv, err := firstMatches("--csv", r.CSV, names)
	if err != nil {
		return nil, err
	}
	if len(r.CSV) == 0 && reader.Format != format.CSV && (reader.NoHeader || reader.TitleLines > 0 || reader.CSVSeparator != "") {
		return nil, errors.New("--csv-no-header, --csv-skip-lines and --csv-separator need --csv to say which inputs are CSV, as in --csv '*.csv'")
	}
	inputs := make([]input, len(names))
	for i, name := range names {
		if inputs[i].mapper = mappers[i]; mappers[i] >= 0 {
			continue
		}
		if inputs[i].mapper = len(r.MapFor); len(r.MapFor) > 0 && !r.HasMapper {
			return nil, fmt.Errorf("input %s has no mapper; add a --map-for that matches it, or -m for all other inputs (-m cat passes their lines on)", name)
		}
	}
	reader.SumSize = sumBudget / int64(max(len(names), 1))
	return inputs, sideBySide(reader.Context, len(names), func(i int) (err error) {
		prober := reader
		if csv[i] >= 0 {
			prober.Format = format.CSV
		}
		inputs[i].File, err = prober.Probe(names[i])
		return err
	})
}

// sideBySide hides the latency of a remote store.
func sideBySide(ctx context.Context, count int, do func(i int) error) error {
	return onWorkers(ctx, 16, count, do)
}

// onWorkers returns the error of the lowest index, and raises a panic of do again on the caller's goroutine.
func onWorkers(ctx context.Context, atOnce, count int, do func(i int) error) error {
	errs := make([]error, count)
	var next atomic.Int64
	var failed atomic.Bool
	var workers sync.WaitGroup
	for range min(count, atOnce) {
		workers.Go(func() {
			for !failed.Load() && ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= count {
					return
				}
				errs[i] = bug.Catch(func() error { return do(i) })
				if errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	for _, err := range errs {
		if caught, ok := errors.AsType[*bug.Error](err); ok {
			panic(caught)
		}
	}
	return cmp.Or(context.Cause(ctx), cmp.Or(errs...))
}
