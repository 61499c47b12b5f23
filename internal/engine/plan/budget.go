package plan

import (
	"cmp"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// Cores is how many the process may use, as it was before any change to GOMAXPROCS.
var Cores = min(runtime.NumCPU(), runtime.GOMAXPROCS(0))

// A Budget is what a whole job may use at once.
type Budget struct {
	Jobs int
	// JobsGiven is set if the user asked for that many, and should hear if fewer run.
	JobsGiven bool
	Memory    int64
	OpenFiles int
	// Processes, if set, limits processes and threads. Go ends the process if it cannot start a
	// thread, so the limit must be heeded beforehand.
	Processes int
	// Scripts, if set, is how many tasks' scripts fit in memory at once.
	Scripts int
	// OfOneTask is set on a cluster, where each task has the whole budget.
	OfOneTask bool
}

// in returns the budget of a step's map or reduce phase.
func (b Budget) in(step *task.Step, reduce bool) Budget {
	if step.Jobs > 0 && !b.OfOneTask {
		b.Jobs, b.JobsGiven = step.Jobs, true
	}
	if b.Scripts > 0 && step.RunsScripts(reduce) {
		b.Jobs = min(b.Jobs, b.Scripts)
	}
	return b
}

// A Division is how a phase shares out the budget.
type Division struct {
	// Slots is how many tasks may run at once.
	Slots int
	Share task.Share
	// Shortfall says why that is fewer than the user asked for, if it is.
	Shortfall string
}

const (
	// A task has a few processes, and a thread that waits for each and for each pipe.
	reservedProcesses, taskProcesses = 16, 8
	// reservedFiles covers the standard streams, the runtime's, the lock and the journal.
	reservedFiles = 16
	// The lists of splits, of sorted runs and of output files take so much for each entry. Up to
	// their free lengths, they fit in the runner's allowance beside the budget.
	splitMemory, freeSplits = 1024, 4096
	runMemory, freeRuns     = 256, 16_384
	fileMemory, freeFiles   = 640, 4096
	// pipeMemory keeps a job well under the quota of enlarged pipes that Linux gives a user.
	pipeMemory = 16 << 20
)

// A load is what a phase asks of the budget.
type load struct {
	reduce, write bool
	tasks         int
	lists         int64 // the memory of the job's own lists
	// decoders counts the sources that have one, and decoder is the largest, that of needy.
	decoders int
	decoder  int64
	needy    string
	pipes    int
}

func listMemory(sources []Source) int64 {
	splits := 0
	for _, source := range sources {
		splits += len(source.Splits)
	}
	return int64(max(0, splits-freeSplits)) * splitMemory
}

func reduceLoad(step *task.Step, sources []Source, runs int) load {
	return load{reduce: true, tasks: step.Shuffle.Partitions, lists: listMemory(sources) + int64(max(0, runs-freeRuns))*runMemory}
}

func (b Budget) mapLoad(sources []Source) load {
	l := load{lists: listMemory(sources)}
	for _, source := range sources {
		l.tasks++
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
	return l.lists + int64(slots)*step.LeastMemory(l.reduce) + int64(min(slots, l.decoders))*l.decoder
}

// budgetFor returns the --memory under which so many tasks run at once. What a pipe holds is
// unknown until it is opened, so half the budget waits for its decoder.
func (l load) budgetFor(step *task.Step, slots int) int64 {
	return l.least(step, slots) * int64(1+min(l.pipes, 1))
}

// Check refuses a budget that has no room for one task of some phase. It names a budget that
// suffices for all of them. The step of the write tasks is nil if there are none.
func (b Budget) Check(steps []*task.Step, sources []Source, writing *task.Step) error {
	var memory int64
	var neediest string
	files := 0
	consider := func(step *task.Step, l load) {
		files = max(files, step.LeastOpenFiles(l.reduce)+reservedFiles)
		if need := l.budgetFor(step, 1); need > memory {
			memory, neediest = need, l.describe()
		}
	}
	for _, step := range steps {
		consider(step, b.mapLoad(sources))
		if step.Shuffle != nil {
			consider(step, reduceLoad(step, sources, 0))
		}
		sources = nil
	}
	if writing != nil {
		consider(writing, load{write: true})
	}
	if memory > b.Memory {
		return fmt.Errorf("a budget of %s is too small for %s; give --memory %s or more", text.Size(b.Memory), neediest, text.SizeFlag(memory+1))
	}
	if files > b.OpenFiles {
		return fmt.Errorf("only %d files may be open at once, and the job needs %d; raise the limit with ulimit -n", b.OpenFiles, files)
	}
	return nil
}

func (l load) describe() string {
	switch {
	case l.write:
		return "one write task"
	case l.reduce:
		return "one reduce task"
	case l.needy != "":
		return fmt.Sprintf("one map task, which needs %s to decode %s", text.Size(l.decoder), l.needy)
	}
	return "one map task"
}

// CheckFiles fails a step that has made more parts and side files than the budget can list.
// They are listed between phases, when no task needs the memory.
func (b Budget) CheckFiles(files int64) error {
	most := freeFiles + b.Memory/fileMemory
	if files <= most {
		return nil
	}
	return fmt.Errorf("the job makes more than %s files, which is all that a budget of %s can keep track of; each %s more need another MiB of --memory. Raise that, or make fewer files",
		text.Number(most), text.Size(b.Memory), text.Number((1<<20)/fileMemory))
}

// MostRuns returns how many sorted runs a reduce phase may list.
func (b Budget) MostRuns() int { return freeRuns + int(b.Memory/8/runMemory) }

// Maps divides the budget among a step's map tasks.
func (b Budget) Maps(step *task.Step, sources []Source) Division {
	b = b.in(step, false)
	l, rest := b.mapLoad(sources), b
	if l.pipes == 0 {
		return b.divide(step, l)
	}
	rest.Memory /= 2
	d := rest.divide(step, l)
	reserve := (b.Memory - rest.Memory) / int64(min(l.pipes, d.Slots))
	d.Share.Memory += reserve
	d.Share.Decoder += reserve
	return d
}

// Reduces divides the budget among a step's reduce tasks, which read so many runs.
func (b Budget) Reduces(step *task.Step, sources []Source, runs int) Division {
	return b.in(step, true).divide(step, reduceLoad(step, sources, runs))
}

// Merges divides the budget among so many of the tasks that merge or scatter runs for the reducers.
func (b Budget) Merges(step *task.Step, sources []Source, tasks int) Division {
	return b.in(step, true).divide(step, load{reduce: true, tasks: tasks, lists: listMemory(sources)})
}

// Writes divides the budget among so many write tasks, while the job lists so many files.
func (b Budget) Writes(step *task.Step, tasks, files int) Division {
	return b.divide(step, load{write: true, tasks: tasks, lists: int64(max(0, files-freeFiles)) * fileMemory})
}

// divide always has room for one task, since a job that has begun is better finished than refused.
func (b Budget) divide(step *task.Step, l load) Division {
	files, wanted := b.OpenFiles-reservedFiles, min(b.Jobs, l.tasks)
	slots := max(1, min(wanted, files/step.LeastOpenFiles(l.reduce)))
	cores := b.Jobs
	if b.Processes > 0 {
		cores = max(1, min(cores, (b.Processes-reservedProcesses)/taskProcesses))
		slots = min(slots, cores)
	}
	for slots > 1 && l.least(step, slots) > b.Memory {
		slots--
	}
	spare := max(0, b.Memory-l.least(step, slots))
	var decoder int64
	if l.decoders > 0 {
		// A later frame of a file may need more than its first.
		spare /= 2
		decoder = l.decoder + spare/int64(min(slots, l.decoders))
	}
	d := Division{Slots: slots, Share: task.Share{
		Memory: step.LeastMemory(l.reduce) + spare/int64(slots) + decoder, Decoder: decoder, OpenFiles: files / slots, Cores: cores / slots,
		PipeSize: 1 << (bits.Len(uint(min(max(pipeMemory/(2*slots), 64<<10), 1<<20))) - 1),
	}}
	if b.JobsGiven && slots < wanted {
		d.Shortfall = b.shortfall(step, l, slots, wanted)
	}
	return d
}

func (b Budget) shortfall(step *task.Step, l load, slots, wanted int) string {
	var needs []string
	if l.least(step, wanted) > b.Memory {
		needs = append(needs, "--memory "+text.SizeFlag(l.budgetFor(step, wanted)))
	}
	if processes := wanted*taskProcesses + reservedProcesses; b.Processes > 0 && processes > b.Processes {
		needs = append(needs, fmt.Sprint("ulimit -u ", processes))
	}
	if files := wanted*step.LeastOpenFiles(l.reduce) + reservedFiles; files > b.OpenFiles {
		needs = append(needs, fmt.Sprint("ulimit -n ", files))
	}
	return fmt.Sprintf("running %s at once; -j %d needs %s",
		text.Count(slots, task.ID{Reduce: l.reduce, Write: l.write}.Phase()+" task"), b.Jobs, strings.Join(needs, " and "))
}

// ToDecode returns a budget from which on each decoder of a step may take need bytes.
func (b Budget) ToDecode(step *task.Step, sources []Source, need int64) int64 {
	b = b.in(step, false)
	l := b.mapLoad(sources)
	slots := max(1, min(b.Jobs, l.tasks))
	if l.pipes > 0 {
		return 2 * max(need*int64(min(slots, l.pipes)), l.least(step, 1))
	}
	return l.least(step, slots) + 2*max(0, need-l.decoder)*int64(min(slots, l.decoders))
}
