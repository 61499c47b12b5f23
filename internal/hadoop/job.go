// Package hadoop turns a Hadoop Streaming command line into a job. Hadoop's property
// names, classes and quirks end here: the job's settings name only behaviours.
package hadoop

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/hadoop/namespace"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// A Command is what a command line asks for.
type Command struct {
	Job compile.Job
	// Flags are the caller's to apply to the job.
	Flags    []Flag
	Warnings []string
	// Output is the output folder as it was given.
	Output string
	// Mount is set if a folder plays HDFS.
	Mount task.Mount

	properties            map[string]string
	outputURI             string
	shape                 *shape
	mapDebug, reduceDebug []string
}

// A Flag is one of mrstream run, given as -D mrstream.Name=Value.
type Flag struct{ Name, Value string }

// A builder keeps its first error and goes on with harmless values, so that each
// setting can be read in one expression.
type builder struct {
	Command
	args     arguments
	settings map[string]string // by current name, not yet expanded
	shipped  []stage.Item
	err      error
	store    stores.Set
	// Under the hadoop command, folder may play HDFS, and names says what paths mean.
	folder      string
	names       *namespace.Namespace
	onlyShipped bool
}

func (b *builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *builder) failf(format string, args ...any) { b.fail(fmt.Errorf(format, args...)) }

func (b *builder) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(b.Warnings, warning) {
		b.Warnings = append(b.Warnings, warning)
	}
}

// Parse reads the arguments of a job, finds its input files, and refuses what Hadoop
// would fail on or what needs Java.
func Parse(ctx context.Context, args []string) (Command, error) { return ParseAtSite(ctx, "", args) }

// ParseAtSite is Parse for the hadoop command, if it is given the folder that may play HDFS.
// With an error, only the Command's Mount is set.
func ParseAtSite(ctx context.Context, folder string, args []string) (Command, error) {
	given, err := parseArguments(args)
	if err != nil {
		return Command{}, err
	}
	b := &builder{args: given, folder: folder}
	openStores := func() { b.openStores(ctx) }
	for _, step := range []func(){b.checkArguments, b.configure, openStores, b.openNamespace, b.gatherShipped, b.build} {
		step()
		if b.err != nil {
			return Command{Mount: b.Mount}, b.err
		}
	}
	return b.Command, nil
}

func (b *builder) openStores(ctx context.Context) {
	b.properties = map[string]string{}
	for _, name := range store.ClientProperties {
		if value := strings.TrimSpace(b.expand(b.settings[name])); value != "" {
			b.properties[name] = value
		}
	}
	b.store = stores.Open(ctx, store.Access{Unsigned: b.hasSwitch("no-sign-request"), RequesterPays: b.hasSwitch("request-payer"), Properties: b.properties})
}

// Hadoop's limits on the names of counters.
const (
	maxCounterGroup = 127
	maxCounterName  = 63
)

func (b *builder) build() {
	b.onlyShipped = b.runsAsOnCluster()
	d := &shape{
		Scripts: task.Scripts{
			CounterLimit: b.integer(counterLimit, 1), GroupLength: maxCounterGroup, NameLength: maxCounterName,
			ReportPrefix: b.text(reportPrefix), IgnoreStatus: !b.enabled(exitIsFailure),
			FileURIs: true, NameFirstSplit: true, ExactStatus: true, DropEmpty: true,
		},
		ReduceAttempts: max(b.integer(reduceAttempts, 0), 1),
		Unmarked:       !b.enabled(markSuccess),
	}
	in := b.inputFormat()
	inputs := b.listInputs(in.format == format.SeqFile)
	d.Input, d.Splitting = b.inputOptions(in, inputs.files), b.splitting(in, inputs.bytes)
	b.connectPrograms(d, in, b.inputTypes(in, inputs))
	if b.args.has("mapdebug") {
		b.mapDebug = b.commandWords("mapdebug")
	}
	if b.args.has("reducedebug") {
		b.reduceDebug = b.commandWords("reducedebug")
	}
	d.Ship, d.OnlyShipped, d.Scripts.Mount = b.shipped, b.onlyShipped, b.Mount

	const longestTimeout = math.MaxInt64 / int64(time.Millisecond)
	b.Job = compile.Job{
		Inputs: inputs.files, Output: b.outputPath(),
		Steps:    []compile.Step{{Mapper: d.Mapper.Command, Combiner: d.Combiner.Command, Reducer: d.Reducer.Command}},
		Attempts: max(b.integer(mapAttempts, 0), 1),
		Timeout:  time.Duration(min(max(b.number(taskTimeout, math.MinInt64, math.MaxInt64), 0), longestTimeout)) * time.Millisecond,
	}
	b.Job.Env = b.environment()
	b.shape = d
}
