package plan

import (
	"cmp"
	"fmt"
	"math/bits"
	"runtime"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// Cores is how many the process may use, as it was before any change to GOMAXPROCS.
var Cores = min(runtime.NumCPU(), runtime.GOMAXPROCS(0))

// A Budget is what a whole job may use at once.
type Budget struct {
	Jobs      int
	Memory    int64
	OpenFiles int
}

const (
	// reservedFiles covers the standard streams, the runtime's, the lock and the journal.
	reservedFiles = 16
	// Up to freeTasks, the list of tasks fits in the runner's allowance beside the budget.
	freeTasks  = 4096
	taskMemory = 1792
	// pipeMemory keeps a job well under the quota of enlarged pipes that Linux gives a user.
	pipeMemory = 16 << 20
)

// A load is what a phase asks of the budget.
type load struct {
	reduce bool
	tasks  int
	listed int // entries in the list of tasks
	// decoders counts the sources that have one, and decoder is the largest, that of needy.
	decoders int
	decoder  int64
	needy    string
	pipes    int
}

func (b Budget) mapLoad(sources []Source) (l load) {
	for _, source := range sources {
		l.tasks, l.listed = l.tasks+1, l.listed+len(source.Splits)
		if source.IsStream() {
			l.tasks += b.Jobs
		}
		if source.File().Pipe {
			l.pipes++
		}
		largest := slices.MaxFunc(source.Splits, func(a, b format.Split) int { return cmp.Compare(a.File.Memory, b.File.Memory) }).File
		if largest.Memory > 0 {
			l.decoders++
		}
		if largest.Memory > l.decoder {
			l.decoder, l.needy = largest.Memory, largest.Name
		}
	}
	return l
}

// least returns the memory that so many tasks need at once. A stream has one decoder,
// however many tasks its chunks feed.
func (l load) least(step *task.Step, slots int) int64 {
	return int64(max(0, l.listed-freeTasks))*taskMemory + int64(slots)*step.LeastMemory(l.reduce) + int64(min(slots, l.decoders))*l.decoder
}

// Maps returns how many map tasks may run at once, and the share of each.
func (b Budget) Maps(step *task.Step, sources []Source) (int, task.Share, error) {
	l := b.mapLoad(sources)
	// What a pipe holds is unknown until it is opened. Half the budget waits for its decoder.
	parts := int64(1 + min(l.pipes, 1))
	rest := b
	rest.Memory /= parts
	if least := l.least(step, 1); rest.Memory < least {
		what := "one map task"
		if l.needy != "" {
			what += fmt.Sprintf(", which needs %s to decode %s", text.Size(l.decoder), l.needy)
		}
		return 0, task.Share{}, b.tooSmall(what, least*parts)
	}
	slots, share := rest.divide(step, l)
	if l.pipes > 0 {
		reserve := (b.Memory - rest.Memory) / int64(min(l.pipes, slots))
		share.Memory, share.Decoder = share.Memory+reserve, share.Decoder+reserve
	}
	return slots, share, b.checkOpenFiles(step, false)
}

// Reduces returns how many reduce tasks may run at once, and the share of each.
func (b Budget) Reduces(step *task.Step, maps int) (int, task.Share, error) {
	l := load{reduce: true, tasks: step.Shuffle.Partitions, listed: maps}
	if least := l.least(step, 1); b.Memory < least {
		return 0, task.Share{}, b.tooSmall("one reduce task", least)
	}
	slots, share := b.divide(step, l)
	return slots, share, b.checkOpenFiles(step, true)
}

// divide shares out a budget that has room for one task or more.
func (b Budget) divide(step *task.Step, l load) (int, task.Share) {
	files := b.OpenFiles - reservedFiles
	slots := max(1, min(b.Jobs, l.tasks, files/step.LeastOpenFiles(l.reduce)))
	for slots > 1 && l.least(step, slots) > b.Memory {
		slots--
	}
	spare := b.Memory - l.least(step, slots)
	var decoder int64
	if l.decoders > 0 {
		// A later frame of a file may need more than its first.
		spare /= 2
		decoder = l.decoder + spare/int64(min(slots, l.decoders))
	}
	return slots, task.Share{
		Memory: step.LeastMemory(l.reduce) + spare/int64(slots) + decoder, Decoder: decoder, OpenFiles: files / slots,
		PipeSize: 1 << (bits.Len(uint(min(max(pipeMemory/(2*slots), 64<<10), 1<<20))) - 1),
	}
}

// ToDecode returns a budget from which on each decoder of a step may take need bytes.
func (b Budget) ToDecode(step *task.Step, sources []Source, need int64) int64 {
	l := b.mapLoad(sources)
	slots := max(1, min(b.Jobs, l.tasks))
	if l.pipes > 0 {
		return 2 * max(need*int64(min(slots, l.pipes)), l.least(step, 1))
	}
	return l.least(step, slots) + 2*max(0, need-l.decoder)*int64(min(slots, l.decoders))
}

func (b Budget) tooSmall(what string, need int64) error {
	return fmt.Errorf("a budget of %s is too small for %s; give --memory %s or more", text.Size(b.Memory), what, text.SizeFlag(need+1))
}

func (b Budget) checkOpenFiles(step *task.Step, reduce bool) error {
	if need := step.LeastOpenFiles(reduce) + reservedFiles; need > b.OpenFiles {
		return fmt.Errorf("only %d files may be open at once, and the job needs %d; raise the limit with ulimit -n", b.OpenFiles, need)
	}
	return nil
}
