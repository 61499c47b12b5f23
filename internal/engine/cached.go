package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/cache"
	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/deps"
	"github.com/mrstream/mrstream/internal/text"
)

// A mapCache connects the first step's map tasks to the job's cache. Hits enter the ledger before
// the phase begins, as the work of a resumed job does. A step without a cache has a nil one.
type mapCache struct {
	cache.Cache
	step     *stepRun
	programs []cachedProgram // by mapper
	tasks    int             // as mappers are told

	// outputs numbers the copies of what attempts print.
	outputs  atomic.Int64
	skipping sync.Mutex
	warning  sync.Once
}

// openCache follows newPrograms at once, since it takes the same files' versions.
func (r *run) openCache() error {
	if r.Cache == "" {
		return nil
	}
	if info, err := r.env.Store.Stat(r.Cache); err == nil && !info.Mode.IsDir() {
		return fmt.Errorf("--cache %s is not a folder", r.Cache)
	}
	if r.Target.Path != "" && commit.IsInside(r.Target.Path, r.Cache) {
		return fmt.Errorf("--cache %s lies in the output %s, which holds only the job's results; give a folder outside it", r.Cache, r.Target.Path)
	}
	if r.Target.Path != "" && commit.IsInside(workdir.For(r.Target.Path), r.Cache) {
		return fmt.Errorf("--cache %s lies in the job's work folder, which is removed at the end; give a folder outside it", r.Cache)
	}
	s := r.steps[0]
	s.cache = &mapCache{Cache: cache.New(r.Cache, r.env.Store), step: s}
	if err := s.cache.refuseOwnEntries(); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.sources, plan.Source.IsStream) {
		s.cache.tasks = len(s.sources)
	}
	for i := range s.step.Mappers {
		s.cache.programs = append(s.cache.programs, newCachedProgram(s.step, r.programs[mapperOf(s.step, i)]))
	}
	return nil
}

// refuseOwnEntries is for a shell's DIR/*, which takes in the folder that a job would pass over.
func (c *mapCache) refuseOwnEntries() error {
	for _, source := range c.step.sources {
		for _, split := range source.Splits {
			if cache.IsEntry(split.File.Path) {
				return fmt.Errorf("input %s is an entry of a cache; keep --cache outside the inputs, or quote their pattern", split.File.Name)
			}
		}
	}
	return nil
}

// restore enters all that the cache has and the ledger lacks, and tells the user.
func (c *mapCache) restore() error {
	if c == nil {
		return nil
	}
	s, r := c.step, c.step.run
	before := r.ledger.Count(s.maps())
	group, ctx := errgroup.WithContext(r.ctx)
	group.SetLimit(min(r.Budget.Jobs, 8))
	for index, source := range s.sources {
		if ctx.Err() == nil && !hasPipe(source) {
			group.Go(func() error { return bug.Catch(func() error { return c.restoreSource(ctx, index) }) })
		}
	}
	if err := cmp.Or(group.Wait(), context.Cause(r.ctx)); err != nil {
		return err
	}
	reused, of := r.ledger.Count(s.maps())-before, ""
	if reused == 0 {
		if before == 0 {
			r.console.notef("cache: it has nothing for these inputs, settings and scripts")
		}
		return nil
	}
	if c.tasks > 0 {
		of = fmt.Sprint(" of ", c.tasks)
	}
	checked, err := s.describeChecks(s.maps())
	r.console.notef("cache: %sreused %s%s%s", r.console.stepPrefix(s.step.Number), text.Count(reused, "map task"), of, checked)
	return err
}

func (c *mapCache) restoreSource(ctx context.Context, index int) error {
	s, source := c.step, c.step.sources[index]
	id := task.ID{Step: s.step.Number, Index: index}
	if !source.IsStream() {
		_, err := c.restoreTask(id)
		return err
	}
	endID := ledger.EndOfStream(id.Step, index)
	end, ended := c.Get(c.key(endID), c.places(endID))
	// Without its end, a stream is cut again, and the chunks that a failed job got to are still of use.
	for ; ctx.Err() == nil && (!ended || id.Chunk < end.Chunks); id.Chunk++ {
		if found, err := c.restoreTask(id); err != nil || !found && !ended {
			return err
		}
	}
	if !ended {
		return nil
	}
	return s.run.record(ledger.Entry{ID: endID, Fingerprint: s.mapFingerprint(source), Chunks: end.Chunks})
}

func (c *mapCache) restoreTask(id task.ID) (found bool, err error) {
	s, r := c.step, c.step.run
	if r.ledger.Has(id) {
		return true, nil
	}
	e, found := c.Get(c.key(id), c.places(id))
	if !found {
		return false, nil
	}
	if !c.takeSkips(len(e.Result.Skipped)) {
		return false, r.env.Store.RemoveEach(e.Result.Paths())
	}
	source := s.sources[id.Index]
	fingerprint := s.mapFingerprint(source)
	for _, snapshot := range r.programs[mapperOf(s.step, source.Mapper)].scripts {
		fingerprint.Absent = append(fingerprint.Absent, snapshot.Absent()...)
	}
	return true, s.accept(ledger.Entry{ID: id, Fingerprint: fingerprint, Result: e.Result})
}

// takeSkips counts a result's bad records, unless they are more than this job allows.
func (c *mapCache) takeSkips(count int) bool {
	c.skipping.Lock()
	defer c.skipping.Unlock()
	skips := &c.step.skips
	if skips.Used+count > skips.Allowed {
		return false
	}
	skips.Used += count
	return true
}

// places puts a task's files in the folders where an attempt would have left them.
func (c *mapCache) places(id task.ID) func(cache.Kind, int) string {
	r := c.step.run
	return func(kind cache.Kind, number int) string {
		folder := r.work.Parts
		if kind == cache.Run {
			folder = r.work.Runs
		} else if kind == cache.Part && c.step.step.StagesParts {
			folder = r.work.Staging
		}
		return stores.Join(folder, fmt.Sprintf("step%d-map-%05d-chunk%d-cached-%s.%d.%s", id.Step, id.Index, id.Chunk, r.id, number, kind))
	}
}

// keep has a map task's result put in the cache once it is accepted.
func (c *mapCache) keep(t *attempts.Task) {
	if c == nil || hasPipe(c.step.sources[t.Spec.ID.Index]) {
		return
	}
	if t.NewOutput != nil {
		c.keepPrinted(t)
		return
	}
	id, accept := t.Spec.ID, t.Accept
	t.Accept = func(result task.Result) error {
		err := accept(result)
		if err == nil {
			c.put(id, cache.Entry{Result: result})
		}
		return err
	}
}

// put leaves out what may not be of the versions that its key names. It cannot fail the job.
func (c *mapCache) put(id task.ID, e cache.Entry) {
	if c == nil {
		return
	}
	s, source := c.step, c.step.sources[id.Index]
	key := mapperOf(s.step, source.Mapper)
	edited := len(s.run.editedScripts(key).changed) > 0 || slices.ContainsFunc(s.run.programs[key].scripts, deps.Snapshot.GlobsChanged)
	if !hasPipe(source) && !edited && c.isAsPlanned(source) {
		c.warn(c.Put(c.key(id), e))
	}
}

func (c *mapCache) warn(err error) {
	if r := c.step.run; err != nil && r.ctx.Err() == nil {
		c.warning.Do(func() {
			r.console.warnf("some results could not be kept in the cache, and will be mapped again next time: %v", err)
		})
	}
}
