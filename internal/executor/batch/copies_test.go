package batch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A gatedStore counts the files that are created, and has each wait for a verdict.
type gatedStore struct {
	store.Store
	created  *atomic.Int64
	verdicts chan error
}

func (s gatedStore) Create(ctx context.Context, name string) (store.Writer, error) {
	s.created.Add(1)
	select {
	case err := <-s.verdicts:
		if err != nil {
			return nil, err
		}
		return s.Store.Create(ctx, name)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func newGatedUploader(t *testing.T) (*uploader, gatedStore, []format.File) {
	dir := t.TempDir()
	input := filepath.Join(dir, "in")
	if err := os.WriteFile(input, []byte("content"), 0o666); err != nil {
		t.Fatal(err)
	}
	gated := gatedStore{stores.Set{}.For(dir), new(atomic.Int64), make(chan error, 1)}
	u := newUploader(stores.Set{}.Wrap(func(store.Store) store.Store { return gated }), dir, func(string) {})
	t.Cleanup(u.close)
	return u, gated, []format.File{{Path: input}, {Path: "s3://bucket/key"}}
}

func TestTasksShareAnUploadThatOutlastsTheFirst(t *testing.T) {
	u, gated, files := newGatedUploader(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := u.copiesOf(ended, files); !errors.Is(err, context.Canceled) {
		t.Fatalf("an attempt that has ended got %v", err)
	}
	var tasks sync.WaitGroup
	for range 50 {
		tasks.Go(func() {
			copies, err := u.copiesOf(t.Context(), files)
			if err != nil || len(copies) != 1 {
				t.Errorf("copies %v, error %v", copies, err)
				return
			}
			if content, err := os.ReadFile(copies[0].URL); string(content) != "content" {
				t.Errorf("the copy has %q, error %v", content, err)
			}
		})
	}
	gated.verdicts <- nil
	tasks.Wait()
	if n := gated.created.Load(); n != 1 {
		t.Errorf("%d uploads", n)
	}
}

func TestAFailedUploadIsTriedAgain(t *testing.T) {
	u, gated, files := newGatedUploader(t)
	for _, verdict := range []error{errors.New("refused"), nil} {
		gated.verdicts <- verdict
		if _, err := u.copiesOf(t.Context(), files); !errors.Is(err, verdict) {
			t.Errorf("got %v, want %v", err, verdict)
		}
	}
}

func TestClosingEndsAnUpload(t *testing.T) {
	u, _, files := newGatedUploader(t)
	up := u.start(files[0])
	u.close()
	if !errors.Is(up.err, context.Canceled) {
		t.Errorf("the upload ended with %v", up.err)
	}
}
