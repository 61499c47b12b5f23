package workdir

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// forURL names a folder in the current one. Its digest tells apart URLs that read alike.
func forURL(output string) string {
	scheme, rest, _ := strings.Cut(stores.Clean(output)+"/", "://")
	readable := strings.Join(strings.FieldsFunc(rest, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}), "-")
	sum := sha256.Sum256([]byte(rest))
	return fmt.Sprintf(".%s-%.80s-%x.work", scheme, readable, sum[:4])
}

// lockID names the folder's lock. A copy of the folder has a lock of its own, and so another name.
func (f *Folder) lockID() (string, error) {
	content, err := io.ReadAll(io.NewSectionReader(f.lock, 0, 16))
	if err == nil && len(content) == 0 {
		content = []byte(strings.ToLower(rand.Text()[:16]))
		_, err = f.lock.WriteAt(content, 0)
	}
	if err != nil {
		return "", err
	}
	info, err := f.lock.Stat()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s-%x", content, info.Sys().(*syscall.Stat_t).Ino), nil
}

// StageBeside returns the way to publish a target on another machine that has folders.
func (f *Folder) StageBeside(target commit.Target) (commit.RenameCommit, error) {
	id, err := f.lockID()
	if err != nil {
		return commit.RenameCommit{}, err
	}
	target.Sealed = true
	beside := commit.Beside(target.Path, "."+prefix+"output-"+id+".work") // Globs pass over work folders.
	f.Staging = stores.Join(beside, stagingPrefix+id)
	publisher := commit.RenameCommit{Target: target, Store: f.store, Work: beside, Staging: f.Staging}
	return publisher, publisher.TryWriting()
}

// removeBeside removes the folder that StageBeside made, if nothing is kept there.
func (f *Folder) removeBeside() error {
	files, beside := f.store.Cleanup(f.Staging), commit.Beside(f.Staging, "")
	f.Staging = ""
	entries, err := files.List(beside)
	if err != nil || len(entries) > 0 {
		return nil //nolint:nilerr // What cannot be listed has never been made, or is for a later run to remove.
	}
	return files.Remove(beside)
}

// Claim claims a target in a store without folders until the folder is closed, and returns the way to publish it.
func (f *Folder) Claim(target commit.Target, claimant store.Claimant) (*commit.ObjectCommit, error) {
	claimer, ok := store.As[store.Claimer](f.store.For(target.Path))
	if !ok {
		return nil, errors.New("its store can hold inputs and --tmp-dir, but no output")
	}
	id, err := f.lockID()
	if err != nil {
		return nil, err
	}
	claimant.Owner = id
	if f.claim, err = claimer.Claim(f.store.Context(), target.ClaimURL(), claimant); err != nil {
		return nil, err
	}
	f.Staging = target.Staging(stagingPrefix + id)
	return &commit.ObjectCommit{Target: target, Store: f.store, Claimer: claimer, Claim: f.claim, Staging: f.Staging}, nil
}

// release comes before the lock is let go, since whoever has the lock takes the claim for dead.
func (f *Folder) release() error {
	if f.Staging != "" && stores.TraitsOf(f.Staging).HasFolders {
		return f.removeBeside()
	}
	claim := f.claim
	if f.claim = nil; claim == nil {
		return nil
	}
	if err := claim.Release(); !errors.Is(err, store.ErrLost) {
		return err
	}
	return f.store.RemoveFolder(f.Staging) // What it wrote before it knew has no place in the new claimant's output.
}

// tryWriting finds a missing bucket or a refused key before a task does.
func (f *Folder) tryWriting(folder string) error {
	if err := f.store.WriteFile(folder+"/trial", nil); err != nil {
		return fmt.Errorf("%s: %w", folder[:strings.LastIndexByte(folder, '/')], store.Reason(err))
	}
	return f.store.RemoveFolder(folder)
}
