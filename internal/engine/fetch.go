package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
)

const fetchesAtOnce = 8

// fetch brings the files of a local output to the work folder, if nodes have left them in a store.
func (r *run) fetch(files []commit.File) error {
	elsewhere := map[string]*commit.File{}
	for i, file := range files {
		if !stores.TraitsOf(file.Path).OnThisMachine {
			elsewhere[file.Path] = &files[i]
		}
	}
	if len(elsewhere) == 0 || !stores.TraitsOf(r.Target.Path).OnThisMachine {
		return nil
	}
	r.console.setStatus("fetching the output")
	defer r.console.setStatus("")
	group, ctx := errgroup.WithContext(r.ctx)
	group.SetLimit(fetchesAtOnce)
	fetchAll := func(made []task.File) {
		for _, file := range made {
			if wanted := elsewhere[file.Path]; wanted != nil && ctx.Err() == nil {
				wanted.Path = filepath.Join(r.work.Parts, filepath.Base(file.Path))
				group.Go(func() error {
					if err := bug.Catch(func() error { return file.Fetch(r.env.Store.With(ctx), wanted.Path) }); err != nil {
						return fmt.Errorf("cannot fetch %s, which a node wrote: %w", file.Path, err)
					}
					return nil
				})
			}
		}
	}
	written, err := r.written()
	fetchAll(written)
	for _, step := range r.steps {
		err = cmp.Or(err, step.eachEntry(func(e *ledger.Entry) { fetchAll(e.Result.Files) }))
	}
	return cmp.Or(group.Wait(), err, context.Cause(r.ctx))
}
