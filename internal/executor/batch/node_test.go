package batch

import (
	"errors"
	"os"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/task"
)

func TestANodeDropsOnlyTheTasksThatAreNotWanted(t *testing.T) {
	t.Chdir(t.TempDir())
	dir, _ := os.Getwd()
	f := folder{path: dir}
	if err := os.WriteFile("in", []byte("a\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := format.Reader{Context: t.Context()}.Probe("in")
	if err != nil {
		t.Fatal(err)
	}
	// Task 0 is stopped before it starts, and task 1 while it runs.
	step := &task.Step{
		Limits: record.Limits{Max: 1 << 10}, Output: output.Spec{Format: output.Text},
		Mappers: []task.Program{{Command: "touch ran; cat"}, {Command: "touch done-0/stop-1; exec sleep 600"}, {Command: "cat"}},
	}
	var requests []*request
	for i := range step.Mappers {
		spec := task.Spec{
			Step: step, Number: i, Mapper: i, Splits: []format.Split{{File: file, Length: file.Size}},
			Share: task.Share{Memory: 64 << 20, OpenFiles: 64}, Scratch: dir, Parts: dir,
		}
		requests = append(requests, &request{numberedTask: numberedTask{Number: i, Spec: spec}})
	}
	build, err := buildOf(runningImage())
	err = errors.Join(err, f.writeShared(0, requests[0].Spec, "", nil), f.writeBatches(dir+"/array", batchFile{}, [][]*request{requests}), os.WriteFile(f.stopPath(0), nil, 0o666))
	if err := errors.Join(err, RunBatch(t.Context(), build, "n1", dir+"/array/0.batch")); err != nil {
		t.Fatal(err)
	}
	records, _, err := f.collect([]int{0, 1, 2})
	if err != nil || len(records) != 3 {
		t.Fatalf("records %v, error %v", records, err)
	}
	if _, err := os.Stat("ran"); err == nil || records[0].Failure == nil || records[1].Failure == nil || records[2].Failure != nil {
		t.Errorf("task 0 ran: %v; failures: %v, %v, %v", err == nil, records[0].Failure, records[1].Failure, records[2].Failure)
	}
}
