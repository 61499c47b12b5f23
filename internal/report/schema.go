package report

import (
	"time"

	"github.com/mrstream/mrstream/internal/engine"
)

// schemaVersion rises when a field is removed or changes its meaning. docs/reports.md
// describes every field, and a test holds it to that.
const schemaVersion = 1

// A Report is the JSON document, and all that the page is made from.
type Report struct {
	Version        int       `json:"version"`
	Mrstream       string    `json:"mrstream"`
	Status         string    `json:"status"`
	Error          string    `json:"error,omitempty"`
	Failure        *failure  `json:"failure,omitempty"`
	Hint           string    `json:"hint,omitempty"`
	Warnings       []string  `json:"warnings"`
	Started        time.Time `json:"started"`
	Elapsed        seconds   `json:"seconds"`
	RecordsIn      int64     `json:"records_in"`
	RecordsOut     int64     `json:"records_out"`
	RecordsSkipped int64     `json:"records_skipped"`
	FilesSkipped   int64     `json:"files_skipped,omitempty"`
	SpilledBytes   int64     `json:"spilled_bytes"`
	Processor      processor `json:"processor_seconds"`
	Job            job       `json:"job"`
	Steps          []step    `json:"steps"`
	Counters       []counter `json:"counters"`
	Attempts       []attempt `json:"attempts"`
}

// A failure is the task that failed the job. Command and Stderr are set if a script is to blame.
type failure struct {
	Step    int      `json:"step"`
	Phase   string   `json:"phase"`
	Task    int      `json:"task"`
	Input   string   `json:"input"`
	Command string   `json:"command,omitempty"`
	Stderr  []string `json:"stderr,omitempty"`
}

type processor struct {
	Mappers   seconds `json:"mappers"`
	Combiners seconds `json:"combiners"`
	Reducers  seconds `json:"reducers"`
	Mrstream  seconds `json:"mrstream"`
}

type job struct {
	Command   string   `json:"command"`
	Inputs    []string `json:"inputs"`
	FilesFrom string   `json:"files_from,omitempty"`
	Output    string   `json:"output,omitempty"`
	Jobs      int      `json:"jobs"`
	Memory    int64    `json:"memory_bytes,omitempty"`
	SplitSize int64    `json:"split_bytes,omitempty"`
	Env       []string `json:"env_names"`
}

type step struct {
	Number      int      `json:"step"`
	Mapper      string   `json:"mapper,omitempty"`
	MapFor      []mapFor `json:"map_for,omitempty"`
	Combiner    string   `json:"combiner,omitempty"`
	Reducer     string   `json:"reducer,omitempty"`
	Key         string   `json:"key,omitempty"`
	Sort        string   `json:"sort,omitempty"`
	Partition   string   `json:"partition_by,omitempty"`
	RandomOrder string   `json:"random_order,omitempty"`

	InputFiles   int64       `json:"input_files"`
	InputBytes   int64       `json:"input_bytes"`
	Maps         int64       `json:"maps_done"`
	DataLocal    *int64      `json:"maps_data_local,omitempty"`
	Reduces      int64       `json:"reduces_done"`
	MapIn        int64       `json:"map_in"`
	MapOut       int64       `json:"map_out"`
	CombineIn    int64       `json:"combine_in"`
	CombineOut   int64       `json:"combine_out"`
	ReduceIn     int64       `json:"reduce_in"`
	ReduceOut    int64       `json:"reduce_out"`
	Groups       int64       `json:"groups"`
	SpilledBytes int64       `json:"spilled_bytes"`
	Partitions   []partition `json:"partitions"`

	mapTime, reduceTime engine.PhaseTime
	// jobs is how many of its tasks may run at once.
	jobs int
}

type mapFor struct {
	Glob   string `json:"glob"`
	Mapper string `json:"mapper"`
}

type partition struct {
	Number  int      `json:"partition"`
	Records int64    `json:"records"`
	Bytes   int64    `json:"bytes"`
	HotKeys []hotKey `json:"hot_keys"`
}

type hotKey struct {
	Key     string `json:"key"`
	Records int64  `json:"records"`
}

type counter struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

type attempt struct {
	Step       int      `json:"step"`
	Phase      string   `json:"phase"`
	Task       int      `json:"task"`
	Number     int      `json:"attempt"`
	Input      string   `json:"input"`
	Status     string   `json:"status"`
	Start      seconds  `json:"start"`
	End        seconds  `json:"end"`
	Processor  seconds  `json:"processor_seconds"`
	PeakMemory int64    `json:"peak_memory_bytes,omitempty"`
	Error      string   `json:"error,omitempty"`
	Stderr     []string `json:"stderr,omitempty"`
}

// Statuses of jobs and attempts, and phases.
const (
	succeeded   = "succeeded"
	failed      = "failed"
	interrupted = "interrupted"
	cancelled   = "cancelled"

	mapPhase    = "map"
	reducePhase = "reduce"
	writePhase  = "write"
)

type seconds float64

func toSeconds(d time.Duration) seconds { return seconds(d.Microseconds()) / 1e6 }

// Duration converts s, for wording.
func (s seconds) Duration() time.Duration { return time.Duration(s * 1e9) }

// Took is the attempt's time on the clock.
func (a attempt) Took() seconds { return a.End - a.Start }
