package batch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

// Where nodes share no disk, a spec still has the submitter's paths, which scripts, messages and
// replay need. The submitter uploads each such file, and the node reads the copy in its place.

// A fileCopy is one of the submitter's files in the store of --tmp-dir.
type fileCopy struct {
	Path, URL string
	Size      int64
}

const uploadsAtOnce = 8

// An uploader copies each file once. A copy's name stands for its file's version, so a resumed job
// finds those that it can still use.
type uploader struct {
	store  stores.Set
	folder string
	status func(string)
	// kept has the names that an earlier run left in the folder.
	kept    func() (map[string]bool, error)
	slots   chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	uploads map[string]*upload
	pending int
}

type upload struct {
	done chan struct{}
	copy fileCopy
	err  error
}

func newUploader(files stores.Set, folder string, status func(string)) *uploader {
	ctx, stop := context.WithCancel(files.Context())
	files = files.With(ctx)
	kept := sync.OnceValues(func() (map[string]bool, error) {
		if err := files.MkdirAll(folder); err != nil {
			return nil, err
		}
		entries, err := files.List(stores.Join(folder, ""))
		names := map[string]bool{}
		for _, entry := range entries {
			names[entry.Name] = true
		}
		return names, err
	})
	return &uploader{store: files, folder: folder, status: status, kept: kept, stop: stop, slots: make(chan struct{}, uploadsAtOnce), uploads: map[string]*upload{}}
}

// inputsOf lists the files that a spec reads, but for the runs that it shares with others.
func inputsOf(spec task.Spec) (files []format.File) {
	for _, split := range spec.Splits {
		if split.Chunk == nil {
			files = append(files, split.File)
		}
	}
	if spec.HasOwnRuns() {
		files = append(files, localRuns(spec.Runs)...)
	}
	for _, cut := range spec.Cuts {
		for _, span := range cut.Spans {
			files = append(files, format.File{Path: span.Path})
		}
	}
	return files
}

// localRuns lists those that were made here, before the job was resumed on the cluster.
func localRuns(runs []sortspill.Run) (files []format.File) {
	for _, run := range runs {
		if stores.TraitsOf(run.Name).OnThisMachine {
			files = append(files, format.File{Path: run.Name})
		}
	}
	return files
}

// copiesOf waits for a copy of each of the files that is on this machine. A nil uploader makes none.
func (u *uploader) copiesOf(ctx context.Context, files []format.File) (copies []fileCopy, _ error) {
	if u == nil {
		return nil, nil
	}
	var uploads []*upload
	for _, file := range files {
		if stores.TraitsOf(file.Path).OnThisMachine {
			uploads = append(uploads, u.start(file))
		}
	}
	for _, up := range uploads {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-up.done:
		}
		if up.err != nil {
			return nil, up.err
		}
		copies = append(copies, up.copy)
	}
	return copies, nil
}

// start returns a file's upload. That outlasts the attempt that asked first, since others may need it.
func (u *uploader) start(file format.File) *upload {
	u.mu.Lock()
	defer u.mu.Unlock()
	if up := u.uploads[file.Path]; up != nil {
		return up
	}
	up := &upload{done: make(chan struct{})}
	u.uploads[file.Path] = up
	u.count(1)
	u.running.Go(func() {
		defer close(up.done)
		u.slots <- struct{}{}
		up.err = bug.Catch(func() (err error) {
			up.copy, err = u.upload(file)
			return err
		})
		<-u.slots
		u.mu.Lock()
		defer u.mu.Unlock()
		if up.err != nil {
			delete(u.uploads, file.Path) // Another attempt tries again.
		}
		u.count(-1)
	})
	return up
}

func (u *uploader) count(more int) {
	u.pending += more
	if u.pending == 0 {
		u.status("")
		return
	}
	u.status("uploading " + text.Count(u.pending, "file"))
}

func (u *uploader) upload(file format.File) (fileCopy, error) {
	kept, err := u.kept()
	if err = cmp.Or(context.Cause(u.store.Context()), err); err != nil {
		return fileCopy{}, err
	}
	info, statErr := u.store.Stat(file.Path)
	path, err := filepath.Abs(file.Path)
	if err := cmp.Or(u.checkUnchanged(file), statErr, err); err != nil {
		return fileCopy{}, err
	}
	name := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %d %q %d", path, info.Size, info.Version, info.Status.Inode)))
	made := fileCopy{Path: file.Path, URL: stores.Join(u.folder, name), Size: info.Size}
	if kept[name] {
		return made, nil
	}
	if err := u.store.Link(file.Path, made.URL); err != nil {
		return made, fmt.Errorf("cannot upload %s for the nodes: %w", file.Path, err)
	}
	return made, u.checkUnchanged(file)
}

// checkUnchanged is for the user's files. The job's own have checksums.
func (u *uploader) checkUnchanged(file format.File) error {
	if file.Stamp == (format.Stamp{}) {
		return nil
	}
	return format.Reader{Store: u.store}.CheckUnchanged(file)
}

// close ends the uploads, so that none lands after the job has tidied up.
func (u *uploader) close() {
	if u != nil {
		u.stop()
		u.running.Wait()
	}
}

// withCopies returns stores in which the submitter's paths lead to their copies.
func withCopies(files stores.Set, copies []fileCopy) stores.Set {
	byPath := make(map[string]fileCopy, len(copies))
	for _, c := range copies {
		byPath[c.Path] = c
	}
	return files.Wrap(func(inner store.Store) store.Store { return copiedStore{inner, files, byPath} })
}

// A copiedStore is one of a node's stores, with the submitter's files laid over it.
type copiedStore struct {
	store.Store
	files  stores.Set
	copies map[string]fileCopy
}

func (s copiedStore) Unwrap() store.Store { return s.Store }

func (s copiedStore) Stat(ctx context.Context, name string) (store.Info, error) {
	if c, ok := s.copies[name]; ok {
		return store.Info{Size: c.Size}, nil
	}
	return s.Store.Stat(ctx, name)
}

func (s copiedStore) Open(ctx context.Context, name, version string) (store.Reader, error) {
	if c, ok := s.copies[name]; ok {
		return s.files.With(ctx).Open(c.URL)
	}
	return s.Store.Open(ctx, name, version)
}
