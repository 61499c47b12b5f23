package batch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/pipes"
)

const (
	// signalGrace is how long a failed task waits to hear that the cluster is ending it.
	// Scripts get the same signal, and may die of it first.
	signalGrace = 250 * time.Millisecond
	// continueGrace is the same wait for any task after a SIGCONT, which a cluster sends just
	// before SIGTERM. A script whose child dies of that SIGTERM may still exit with 0.
	continueGrace = 3 * time.Second
	// stopCheck is how often a running task looks whether it is still wanted.
	stopCheck = 2 * time.Second
	// ownFiles covers the standard streams and the runtime's descriptors.
	ownFiles = 16
)

// A node runs one batch.
type node struct {
	name        string
	batch       string
	folder      folder
	worker      task.Worker
	scripts     []usedFile
	continued   chan os.Signal
	updatePause time.Duration
	// disk is nil if the node shares the submitter's.
	disk *ownDisk
}

// RunBatch runs a batch's tasks in turn, and commits a record of each. A task that the
// context interrupts gets none. The error is never that of a task.
func RunBatch(ctx context.Context, build, nodeName, path string) error {
	unshield()
	own, err := buildOf(runningImage())
	if err != nil {
		return err
	}
	if own != build {
		return fmt.Errorf("the node has another build of mrstream (%s) than the job (%s); put the same file on every node, and leave it alone while jobs run", own, build)
	}
	var guard pipes.Guard
	defer guard.Close()
	n := node{
		name: nodeName, batch: path, folder: folder{path: parentOf(parentOf(path))},
		worker: task.Worker{Gate: memory.NewGate(), Guard: &guard}, continued: make(chan os.Signal, 1),
	}
	signal.Notify(n.continued, syscall.SIGCONT)
	defer signal.Stop(n.continued)
	defer n.worker.Free()
	var content batchFile
	if err := n.folder.read(path, &content); err != nil {
		return err
	}
	access := content.Tasks[0].Spec.Access
	access.Node = nodeName
	n.folder.store = stores.Open(ctx, access)
	n.worker.Store = n.folder.store
	common := new(shared)
	if err := n.folder.read(n.folder.sharedPath(content.Shared), common); err != nil {
		return err
	}
	common.Step.Scripts.Env, err = takeScriptVariables(common.Variables)
	if err != nil {
		return err
	}
	n.scripts, n.updatePause = common.Scripts, content.UpdatePause
	if common.Mirror != "" {
		n.disk, err = openOwnDisk(n.folder.store, common)
		if err != nil {
			return err
		}
		defer n.disk.remove()
	}
	refusal := n.enter(common, content.Tasks[0].Spec)
	for i, t := range content.Tasks {
		var keep int
		if n.folder.read(recallPath(path), &keep) == nil && i >= keep {
			break
		}
		t.Spec.Step = &common.Step
		if !t.Spec.HasOwnRuns() {
			t.Spec.Runs = common.Runs
		}
		if err := n.run(ctx, t, refusal); err != nil {
			return err
		}
	}
	return nil
}

// enter moves to the job's folder, and reports what the node lacks for any task of it.
func (n *node) enter(common *shared, spec task.Spec) error {
	if err := os.Chdir(common.Dir); err != nil {
		return n.cannotSee("the job's current folder", common.Dir, err)
	}
	for _, folder := range []string{spec.Scratch, spec.Parts} {
		if err := n.look("the folder", folder); err != nil {
			return err
		}
	}
	err := common.Step.CheckPrograms(true)
	switch {
	case err == nil:
		return nil
	case n.disk != nil:
		return fmt.Errorf("node %s %w; a task has only its image's programs, and the files that were shipped", n.name, err)
	}
	return fmt.Errorf("node %s %w", n.name, err)
}

// look fails if the node cannot see a path that it should share. A URL is the same from anywhere.
func (n *node) look(what, path string) error {
	if n.disk != nil || !stores.TraitsOf(path).OnThisMachine {
		return nil
	}
	if _, err := n.folder.store.Stat(path); err != nil {
		return n.cannotSee(what, path, err)
	}
	return nil
}

func (n *node) cannotSee(what, path string, err error) error {
	return fmt.Errorf("node %s cannot see %s %s (%w); it must be on a file system that the nodes share", n.name, what, path, store.Reason(err))
}

// ownDescriptor matches the paths that name another file in each process.
var ownDescriptor = regexp.MustCompile(`^/(dev/stdin$|dev/fd/|proc/self/)`)

func (n *node) lookForInput(spec task.Spec) error {
	for _, split := range spec.Splits {
		if split.File.Pipe || n.disk != nil {
			continue
		}
		if ownDescriptor.MatchString(split.File.Path) {
			return fmt.Errorf("%s can be read only by the process that started the job; give the file's own path", split.File.Name)
		}
		if err := n.look("the input", split.File.Path); err != nil {
			return err
		}
	}
	return nil
}

// checkWanted fails once the phase has ended, or another job has taken over the output.
func (n *node) checkWanted(spec task.Spec) error {
	if _, err := n.folder.store.Stat(n.batch); err != nil {
		return fmt.Errorf("the job has ended: %w", err)
	}
	if permit := permitOf(spec); permit != "" {
		if _, err := n.folder.store.Stat(permit); errors.Is(err, fs.ErrNotExist) {
			return errors.New("another job has taken over the output, or its hidden folder was removed")
		}
	}
	return nil
}

func (n *node) run(ctx context.Context, t numberedTask, refusal error) error {
	spec := t.Spec
	if err := n.checkWanted(spec); err != nil {
		return err
	}
	spec.Launch = "-" + strings.ToLower(rand.Text()[:8])
	for i := range spec.Splits {
		spec.Splits[i].File.Stamp.Host = "" // The submitter checks for changes, even if this node has the same name.
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < uint64(spec.Share.OpenFiles+ownFiles) {
		spec.Share.OpenFiles = max(int(limit.Cur)-ownFiles, spec.Step.LeastOpenFiles(spec.ID.Reduce))
	}
	if refusal == nil {
		refusal = n.lookForInput(spec)
	}
	taskCtx, stop := context.WithCancel(ctx)
	defer stop()
	n.watchForStop(taskCtx, t.Number, stop)
	refusal = cmp.Or(taskCtx.Err(), refusal)
	record := newRecord(spec, task.Result{}, refusal)
	if refusal == nil {
		doubtful := inDoubt(slices.Concat(t.Inputs, n.scripts))
		t.Spec = spec
		record = n.attempt(ctx, taskCtx, t)
		record.Node, record.Doubtful = n.name, withoutLogs(doubtful)
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := n.checkWanted(spec); err != nil {
		// The job may have tidied up already, and no record will name these files.
		for _, path := range record.Result.Paths() {
			_ = n.folder.store.Remove(path) // There is nobody left to tell.
		}
		return err
	}
	return n.folder.commit(t.Number, spec.Launch, record)
}

// watchForStop calls stop, now or later, if the submitter no longer wants a task.
func (n *node) watchForStop(ctx context.Context, number int, stop func()) {
	if ctx.Err() != nil {
		return
	}
	if _, err := n.folder.store.Stat(n.folder.stopPath(number)); err == nil {
		stop()
	} else {
		time.AfterFunc(stopCheck, func() { n.watchForStop(ctx, number, stop) })
	}
}

// attempt runs a task until taskCtx ends. ctx is that of the whole batch.
func (n *node) attempt(ctx, taskCtx context.Context, t numberedTask) *commitRecord {
	spec := t.Spec
	if n.disk != nil {
		spec, n.worker.Store = n.disk.adapt(t, n.folder.store)
	}
	updates := newUpdater(n.name)
	stopUpdates := updates.start(n.folder, t.Number, spec.Launch, n.updatePause)
	result, err := n.worker.Run(taskCtx, spec, updates.live())
	last := stopUpdates()
	if n.disk != nil {
		err = cmp.Or(err, n.disk.send(n.folder.store, spec, &result))
	}
	// Output must outlive this node before a record promises it. Runs have checksums, and
	// can be made again.
	for _, file := range result.Files {
		if err == nil {
			err = n.folder.store.Sync(file.Path)
		}
	}
	if err != nil {
		result.Runs, result.Files = nil, nil
		Sleep(ctx, signalGrace)
	}
	select {
	case <-n.continued:
		Sleep(ctx, continueGrace)
	default:
	}
	record := newRecord(spec, result, err)
	record.Bytes, record.Status = last.Bytes, last.Status
	return record
}

// Sleep reports whether the time passed before the context ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
