package check

import (
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
)

// wholeFileBytes is the most that one whole file adds to the limit on what scripts may print.
const wholeFileBytes = 4 << 20

// wholePiece is the sample of a file that is one record, and that no mapper could take a part of.
// The file's name stands for it in the report.
func (c *checker) wholePiece(reader format.Reader, source plan.Source) (piece, error) {
	file := source.File()
	split := source.Splits[0]
	if file.Pipe {
		cutter, err := source.Open(reader)
		if err != nil {
			return piece{}, err
		}
		defer cutter.Close()
		split, err = cutter.Next(c.newPath())
		if err != nil {
			return piece{}, err
		}
	}
	c.sampleBytes += min(split.Length+1, wholeFileBytes)
	return piece{file: file, mapper: source.Mapper, whole: &split, records: records{"(all of " + file.Name + ")\n"}, offsets: []int64{0}}, nil
}

// mapWhole runs the very task that the job would have for a whole file.
func (r *runner) mapWhole(step *task.Step, p piece) (records, error) {
	if len(p.records) == 0 {
		return nil, nil // It has been left out.
	}
	stage, program := passing(step), step.Mappers[p.mapper]
	stage.Shuffle, stage.Input, stage.Mappers[0] = nil, step.Input, program
	printed, err := r.capture(task.Spec{Step: stage, Splits: []format.Split{*p.whole}, Share: task.Share{Decoder: r.job.Budget.Memory}}, program.Out)
	if err != nil {
		return nil, err
	}
	return r.takePrinted(step, printed)
}
