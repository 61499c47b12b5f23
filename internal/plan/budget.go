package plan

import (
	"fmt"
	"math/bits"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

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
	taskMemory = 2 << 10
	// pipeMemory keeps a job well under the quota of enlarged pipes that Linux gives a
	// user. Past 256 KiB a pipe falls out of the cache, and is slower.
	pipeMemory = 16 << 20
)

// Maps returns how many map tasks may run at once, and the share of each.
func (b Budget) Maps(step *task.Step, sources []Source) (int, task.Share, error) {
	var decoder int64
	tasks, pipes, needy := 0, 0, ""
	for _, source := range sources {
		tasks++
		if source.IsStream() {
			tasks += b.Jobs
		}
		for _, split := range source.Splits {
			if split.File.Pipe {
				pipes++
			}
			if split.File.Memory > decoder {
				decoder, needy = split.File.Memory, split.File.Name
			}
		}
	}
	// What a pipe holds is unknown until it is opened. Half the budget waits for its decoder.
	rest := b
	if pipes > 0 {
		rest.Memory /= 2
	}
	slots, share, short := rest.divide(step, false, tasks, len(sources), decoder)
	if short > 0 {
		if needy != "" {
			needy = fmt.Sprintf(", which needs %s to decode %s", text.Size(decoder), needy)
		}
		return 0, share, b.tooSmall("one map task"+needy, (rest.Memory+short)*int64(1+min(pipes, 1)))
	}
	if decoder > 0 {
		// A later frame of a file may need more than its first.
		share.Decoder = decoder + (share.Memory-decoder-step.LeastMemory(false))/2
	}
	if pipes > 0 {
		reserve := (b.Memory - rest.Memory) / int64(min(pipes, slots))
		share.Memory, share.Decoder = share.Memory+reserve, share.Decoder+reserve
	}
	return slots, share, b.checkOpenFiles(step, false)
}

// Reduces returns how many reduce tasks may run at once, and the share of each.
func (b Budget) Reduces(step *task.Step, maps int) (int, task.Share, error) {
	slots, share, short := b.divide(step, true, step.Shuffle.Partitions, maps, 0)
	if short > 0 {
		return 0, share, b.tooSmall("one reduce task", b.Memory+short)
	}
	return slots, share, b.checkOpenFiles(step, true)
}

// divide returns by how much memory is short if not even one task fits.
func (b Budget) divide(step *task.Step, reduce bool, tasks, listed int, decoder int64) (slots int, share task.Share, short int64) {
	memory := b.Memory - int64(max(0, listed-freeTasks))*taskMemory
	least := step.LeastMemory(reduce) + decoder
	if memory < least {
		return 0, share, least - memory
	}
	files := b.OpenFiles - reservedFiles
	slots = max(1, min(b.Jobs, tasks, int(memory/least), files/step.LeastOpenFiles(reduce)))
	pipeSize := 1 << (bits.Len(uint(min(max(pipeMemory/(2*slots), 64<<10), 256<<10))) - 1)
	return slots, task.Share{Memory: memory / int64(slots), OpenFiles: files / slots, PipeSize: pipeSize}, 0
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

// ForDecoder returns a budget in which each of the job's decoders could have need bytes.
func (b Budget) ForDecoder(step *task.Step, share task.Share, need int64) int64 {
	slots := max(1, b.Memory/share.Memory)
	return 2 * max(need, step.LeastMemory(false)) * slots
}
