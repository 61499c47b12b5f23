// Package compile checks a job as its user describes it, and settles all that it leaves to
// defaults. The result is the job that the engine runs.
package compile

import "time"

// A Job is what flags, or a caller of the Go API, ask for. It mirrors streaming.Job, where its
// fields are documented; a test keeps the two alike.
type Job struct {
	Inputs          []string
	FilesFrom       string
	Exclude         []string
	Steps           []Step
	Output          string
	OutputFile      string
	PartSize        int64
	KeepHeader      bool
	Overwrite       bool
	NoSync          bool
	OutputFormat    string
	OutputTypes     string
	Schema          string
	Suffix          string
	NameByInput     bool
	Compress        string
	RouteBy         int
	RouteByField    string
	NA              []string
	SplitSize       int64
	SplitLines      int
	WholeFiles      bool
	PackFiles       bool
	InputFormat     string
	InputCodec      string
	InputSeparator  string
	XMLBegin        string
	XMLEnd          string
	RecordLength    int64
	WithOffset      bool
	WithFilename    bool
	Columns         string
	Rows            string
	CSV             []string
	CSVNoHeader     bool
	CSVSkipLines    int
	CSVSeparator    string
	RecordDelimiter string
	RecordStart     string
	RecordLines     int
	HeaderMatch     string
	MaxRecord       int64
	SkipLongRecords bool
	SkipBadFiles    int
	NoSignRequest   bool
	RequestPayer    bool
	Jobs            int
	Memory          int64
	TaskMemory      int64
	TmpDir          string
	CompressSpills  bool
	Env             []string
	Executor        string
	Sbatch          []string
	Image           string
	Namespace       string
	ServiceAccount  string
	TaskCPUs        float64
	PodTemplate     string
	LinuxBinary     string
	Attempts        int
	Timeout         time.Duration
	Speculate       bool
	SkipBadRecords  int
	Resume          bool
	Restart         bool
	Cache           string
	Depends         []string
	Ship            []string
}

// A Step mirrors streaming.Step.
type Step struct {
	Mapper      string
	Combiner    string
	Reducer     string
	MapFor      []MapFor
	IO          string
	Key         string
	Sort        string
	RandomOrder string
	Separator   string
	Reducers    int
	Partition   string
	Maps        int
	Jobs        int
}

// MapFor mirrors streaming.MapFor.
type MapFor struct {
	Glob   string
	Mapper string
}
