package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// claim chooses how the target is committed, and makes it the job's alone where that needs it. For a
// local one the work folder's lock has done so.
func (r *run) claim() error {
	if stores.TraitsOf(r.Target.Path).OnThisMachine {
		local := commit.Commit{Target: r.Target, Store: r.env.Store, Work: r.work.Path}
		r.commit = local
		return local.CheckMove()
	}
	if r.Target.IsFile {
		upload := &commit.Upload{Target: r.Target, Store: r.env.Store}
		r.commit = upload
		return upload.TryWriting()
	}
	if stores.TraitsOf(r.Target.Path).HasFolders {
		publisher, err := r.work.StageBeside(r.Target)
		if err != nil {
			return fmt.Errorf("cannot write the output %s: %w", r.Target.Path, store.Reason(err))
		}
		r.commit = publisher
		return nil
	}
	publisher, err := r.work.Claim(r.Target, store.Claimant{
		TakeOver: r.Resume || r.Restart || r.Target.Overwrite,
		Lost:     func() { r.cancel(store.ErrLost) },
		Waiting: func(holder string, atMost time.Duration) {
			r.console.notef("%s is claimed by %s; waiting up to %s to see whether that job is alive", r.Target.Path, holder, text.Duration(atMost))
		},
	})
	held, ok := errors.AsType[*store.HeldError](err)
	switch {
	case err == nil:
		r.commit = publisher
		return nil
	case !ok:
		return fmt.Errorf("cannot write the output %s: %w", r.Target.Path, store.Reason(err))
	case held.Dead:
		return fmt.Errorf("%s is claimed by a job that has died (%s); take over with --resume, or start afresh with --overwrite", r.Target.Path, held.Holder)
	case held.Live:
		return fmt.Errorf("another job is writing %s (%s); wait for it, or choose another output", r.Target.Path, held.Holder)
	}
	return fmt.Errorf("another job is writing %s (%s); wait for it, or choose another output. If it has died, --resume or --overwrite takes over", r.Target.Path, held.Holder)
}

// countUploads has the steps allow for the buffers of what they write.
func (r *run) countUploads() {
	for _, step := range r.Steps {
		step.RunUploadMemory = stores.TraitsOf(r.TmpDir).WriterMemory
		if !r.sharesDisk() {
			step.PartUploadMemory = step.RunUploadMemory
		}
	}
	if r.writing != nil && !r.sharesDisk() {
		r.writing.PartUploadMemory = stores.TraitsOf(r.TmpDir).WriterMemory
	}
	if r.Target.IsFile {
		return // It is joined here, and uploaded once the tasks have ended.
	}
	if last, target := r.finalStep(), stores.TraitsOf(r.Target.Path); !target.OnThisMachine {
		last.PartUploadMemory, last.StagesParts = target.WriterMemory, true
	}
}
