package check

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/store/stores"
)

const (
	filesPerMapper = 4
	// bytesPerRecord bounds a sample's size, but a file gives leastRecords of any length, to have somewhere to cut.
	bytesPerRecord = 4 << 10
	leastRecords   = 3
	// emptyFiles is how many in a row are passed over in search of one with records.
	emptyFiles = 2000
	// patience is how long slow pipes are read, in all, once they have given a record.
	patience = 500 * time.Millisecond
	// tasksPerFile bounds the sample where --split-lines makes tasks small.
	tasksPerFile = 4
	// extraLines may be read to finish a sequence. A longer one is cut short, as it may be a chromosome.
	extraLines = 10_000
)

// A piece is the input of one map task.
type piece struct {
	file   format.File
	mapper int
	// header goes before the records of any part of the piece.
	header  string
	records records
	// offsets are the records' places in their file.
	offsets []int64
	// continuing has the offsets of the lines of FASTQ or FASTA before which no task starts.
	continuing map[int64]bool
	// partial is set if the file has more records.
	partial bool
	// whole is set where the file is one record, which no sample can stand for.
	whole *format.Split
}

func (p piece) part(from, to int) piece {
	p.records, p.offsets = p.records[from:to], p.offsets[from:to]
	return p
}

// nextCut returns the first index from i on at which a task may start, or else the end.
func (p piece) nextCut(i int) int {
	for i < len(p.records) && p.continuing[p.offsets[i]] {
		i++
	}
	return i
}

// withoutOpenRecord drops the lines after the last cut, if there is one.
func (p piece) withoutOpenRecord() piece {
	for i := len(p.records) - 1; i > 0; i-- {
		if !p.continuing[p.offsets[i]] {
			return p.part(0, i)
		}
	}
	return p
}

// joined returns the piece with one record for all the lines that no cut may part.
func (p piece) joined() piece {
	whole := p
	whole.records, whole.offsets, whole.continuing = nil, nil, nil
	for from := 0; from < len(p.records); {
		to := p.nextCut(from + 1)
		whole.records, whole.offsets = append(whole.records, strings.Join(p.records[from:to], "")), append(whole.offsets, p.offsets[from])
		from = to
	}
	return whole
}

func (p *piece) remove(i int) {
	p.records, p.offsets = slices.Concat(p.records[:i], p.records[i+1:]), slices.Concat(p.offsets[:i], p.offsets[i+1:])
}

// sample reads the starts of a few inputs of each mapper.
func (c *checker) sample(options Options) (pieces []piece, err error) {
	step := c.job.Steps[0]
	reader := c.reader(step)
	reader.Stdin = options.Stdin
	sources, err := c.chooseSources(&reader)
	if err != nil {
		return nil, err
	}
	if warning := step.UnusedFileWarning(); warning != "" {
		c.add(finding{title: warning})
	}
	step.Input = reader.Options
	files := make([]int, len(step.Mappers))
	for _, source := range sources {
		files[source.Mapper]++
		if err := c.job.Input.Splitting.Suits(source.File()); err != nil {
			return nil, err
		}
	}
	splitLines := int(c.job.Input.Splitting.Lines)
	for _, source := range sources {
		program, file := step.Mappers[source.Mapper], source.File()
		if step.Input.IsWhole() {
			p, err := c.wholePiece(reader, source)
			if err != nil {
				return nil, err
			}
			pieces = append(pieces, p)
			continue
		}
		most := quota{records: (options.Records + files[source.Mapper] - 1) / files[source.Mapper]}
		most.bytes = int64(most.records) * bytesPerRecord
		if file.Pipe {
			most.time = patience / time.Duration(len(sources))
		}
		if splitLines > 0 {
			most.records = splitLines * min(max(most.records/splitLines, 1), tasksPerFile)
		}
		reader.NoMapper = !program.IsProcess()
		p, stats, err := readStart(reader, file, program.In, most)
		if err != nil {
			return nil, err
		}
		if stats.OnlyCR {
			c.add(finding{
				title: "an input has CRs and no LF, and so reads as one line", evidence: []row{{"input", []string{file.Name}}},
				fix: `if CR ends its lines, add --record-delimiter '\r'`,
			})
		}
		p.mapper, c.partial = source.Mapper, c.partial || p.partial
		c.sampleBytes += p.records.size()
		for splitLines > 0 && p.nextCut(splitLines) < len(p.records) {
			cut := p.nextCut(splitLines)
			pieces, p = append(pieces, p.part(0, cut)), p.part(cut, len(p.records))
		}
		pieces = append(pieces, p)
	}
	if c.sampleBytes == 0 {
		c.add(finding{title: "the sample holds no records, so the scripts were tried on none", fix: "name an input that has some"})
	}
	return pieces, nil
}

// chooseSources plans the job for a few of its files, and returns one source for each.
func (c *checker) chooseSources(reader *format.Reader) ([]plan.Source, error) {
	request, unfound, err := c.job.Request().List(*reader)
	if err != nil {
		return nil, err
	}
	request.Skipping.Tell = func(bad plan.BadFile) { c.note("left out " + bad.Name + ", as --skip-bad-files would: " + bad.Reason) }
	names := request.Inputs
	chosen := choose(request, names)
	request.Inputs, c.partial = chosen, len(chosen) < len(names)
	result := &c.job.Steps[len(c.job.Steps)-1].Output
	if reader.PicksColumns() || reader.Parquet.IsSet() || request.Numbered != nil || result.Table.KeepsTypes {
		request.Inputs = names // Any file's header can stop the job.
	}
	how := request.Splitting
	request.Splitting = plan.Splitting{Size: how.Size, WholeFiles: how.WholeFiles || how.Lines > 0}
	sources, warnings, err := request.Sources(reader)
	if err == nil {
		err = plan.KeepTypes(result, *reader, sources)
	}
	if len(names) > 0 { // An empty sample has a finding of its own.
		warnings = append(unfound, warnings...)
	}
	for _, warning := range warnings {
		c.add(finding{title: warning})
	}
	return slices.DeleteFunc(sources, func(source plan.Source) bool {
		return source.Splits[0].Start > 0 || !slices.Contains(chosen, source.File().Path)
	}), err
}

// choose spreads its picks over each mapper's files. It includes a file for every
// pattern that has one, so that planning refuses just what it would refuse in a run.
func choose(request plan.Request, names []string) (chosen []string) {
	byMapper := make([][]int, len(request.MapFor)+1)
	for i, name := range names {
		mapper := slices.IndexFunc(request.MapFor, func(glob string) bool { return plan.Matches(glob, name) })
		byMapper[mapper+1] = append(byMapper[mapper+1], i)
	}
	var picks []int
	for _, own := range byMapper {
		for _, stretch := range divide(own, filesPerMapper) {
			filled := slices.IndexFunc(stretch[:min(len(stretch), emptyFiles)], func(i int) bool { return !isEmpty(names[i]) })
			picks = append(picks, stretch[max(filled, 0)])
		}
	}
	for _, glob := range slices.Concat(request.MapFor, request.CSV) {
		matches := func(name string) bool { return plan.Matches(glob, name) }
		if !slices.ContainsFunc(picks, func(i int) bool { return matches(names[i]) }) {
			if i := slices.IndexFunc(names, matches); i >= 0 {
				picks = append(picks, i)
			}
		}
	}
	slices.Sort(picks)
	for _, i := range picks {
		chosen = append(chosen, names[i])
	}
	return chosen
}

// divide cuts a list into up to n stretches, none of them empty.
func divide(list []int, n int) (stretches [][]int) {
	n = min(n, len(list))
	for i := range n {
		stretches = append(stretches, list[i*len(list)/n:(i+1)*len(list)/n])
	}
	return stretches
}

func isEmpty(name string) bool {
	if !stores.TraitsOf(name).OnThisMachine {
		return false // Asking about each of thousands would take too long.
	}
	info, err := stores.Set{}.Stat(name)
	return err == nil && info.Mode.IsRegular() && info.Size == 0
}

// A quota ends the reading of a file. The zero quota never does.
type quota struct {
	records int
	bytes   int64
	time    time.Duration
}

func (q quota) isMet(records int, bytes int64) bool {
	return q.records > 0 && (records >= q.records || bytes >= q.bytes && records >= leastRecords)
}

var errEnough = errors.New("the sample is complete")

// readStart returns a file's first records, framed for a mapper.
func readStart(reader format.Reader, file format.File, wire record.Wire, most quota) (piece, format.Stats, error) {
	ctx, stop := context.WithCancelCause(reader.Context)
	defer stop(nil)
	reader.Context = ctx

	p := piece{file: file, continuing: map[int64]bool{}}
	reader.Continues = func(offset int64) { p.continuing[offset] = true }
	var isFull bool
	var framed strings.Builder
	var starts []int64
	out := record.NewWriter(&framed, wire)
	out.Keep = func(index, offset int64) bool {
		if index == 0 && most.time > 0 {
			time.AfterFunc(most.time, func() { stop(errEnough) })
		}
		if isFull || most.isMet(len(starts), out.Written()) && (!p.continuing[offset] || len(starts) >= most.records+extraLines) {
			isFull = true
			stop(errEnough)
			return false
		}
		starts, p.offsets = append(starts, out.Written()), append(p.offsets, offset)
		return true
	}
	stats, err := reader.Read(format.Split{File: file, Length: file.Size}, out)
	if err != nil && !errors.Is(context.Cause(ctx), errEnough) {
		return p, stats, err
	}
	p.file.Layout, p.partial = stats.Layout, errors.Is(context.Cause(ctx), errEnough)
	err = out.Flush()
	all := framed.String()
	starts = append(starts, int64(len(all)))
	p.header = all[:starts[0]]
	for i := range p.offsets {
		p.records = append(p.records, all[starts[i]:starts[i+1]])
	}
	if p.partial && !isFull && stats.Layout.KeepsRecords() {
		p = p.withoutOpenRecord() // A slow pipe was left in the middle of one.
	}
	return p, stats, err
}
