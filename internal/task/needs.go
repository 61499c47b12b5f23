package task

import (
	"math"

	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/sortspill"
)

// What a task holds beside its arenas, merge buffers and codecs: the blocks in which
// it reads, frames and writes, and the longest record that it need not ask for.
const (
	overhead   = 2 << 20
	freeRecord = 128 << 10
	leastArena = 2 << 20
)

// LeastMemory returns the smallest Share.Memory, less the decoder's, for a phase of the step.
func (s *Step) LeastMemory(reduce bool) int64 {
	least := s.leastLocalMemory(reduce) + s.RunUploadMemory
	if reduce || s.Shuffle == nil {
		least += s.PartUploadMemory
	}
	return least
}

func (s *Step) leastLocalMemory(reduce bool) int64 {
	switch {
	case s.Shuffle == nil:
		return overhead + s.Output.Memory()
	case reduce:
		return overhead + leastArena + s.Output.Memory() + s.Shuffle.SampleMemory()
	case s.combines():
		return 2*(overhead+leastArena) + s.Shuffle.SampleMemory()
	}
	return overhead + leastArena + s.Shuffle.SampleMemory()
}

// runBuffers is about the most that a merge holds for each run.
const runBuffers = 384 << 10

// AmpleToSort returns the memory, beyond the least, with which a task of so much input has its largest arenas.
func (s *Step) AmpleToSort(input int64) int64 {
	return shuffle.AmpleArenas(input, s.combines()) * 4 / 3 // A quarter of what is spare stays for long records.
}

// AmpleToReduce returns the memory, beyond the least, with which a reducer merges the runs on all its cores,
// and never fails for want of more. There is no such bound on a router's list of parts, or on a Parquet footer.
func (s *Step) AmpleToReduce(runs []sortspill.Run, cores int, compressed bool) int64 {
	if s.Output.Routes() || s.Output.Format == output.Parquet {
		return math.MaxInt64
	}
	// The load counts the copies of the longest record. A single lane needs pages too.
	return (shuffle.LoadOf(runs, s.Reducers(), compressed).Ample(s.mostLanes(cores)) + 4*leastArena) * 4 / 3
}

// newAllowance returns what is left of the share of a task that writes output, once its merge
// and its router have their buffers.
func (a *attempt) newAllowance() *memory.Allowance {
	buffers := int64(len(a.Runs)) * (runBuffers + stores.TraitsOf(a.Scratch).ReaderMemory)
	if a.Step.Output.Routes() {
		buffers = max(buffers, output.MaxRouteArena)
	}
	beyondLeast := a.Share.Memory - a.Share.Decoder - a.Step.LeastMemory(a.ID.Reduce)
	return a.room.NewAllowance(overhead/4 + beyondLeast - max(min(buffers, a.spare)-leastArena, 0))
}

// LeastOpenFiles returns the smallest Share.OpenFiles for a phase of the step.
func (s *Step) LeastOpenFiles(reduce bool) int {
	if reduce {
		return s.Reducer.openFiles() + taskFiles + 2
	}
	most := 0
	for _, mapper := range s.Mappers {
		most = max(most, mapper.openFiles())
	}
	return most + s.Combiner.openFiles() + taskFiles + 1
}

// taskFiles counts an input or a merge's scratch run, an output, the log, and held output being copied.
const taskFiles = 4

// openFiles counts the pipes and process handles, at their peak during a start.
func (p Program) openFiles() int {
	command, err := p.Parse()
	if err != nil || !p.IsProcess() {
		return 0
	}
	return 10 + 2*command.Processes()
}
