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
	"github.com/mrstream/mrstream/internal/store/s3"
)

// forURL names a folder in the current one. Its digest tells apart URLs that read alike.
func forURL(output string) string {
	bucket, key := s3.Split(s3.Folder(output))
	readable := strings.Join(strings.FieldsFunc(bucket+"/"+key, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}), "-")
	sum := sha256.Sum256([]byte(bucket + "/" + key))
	return fmt.Sprintf(".s3-%.80s-%x.work", readable, sum[:4])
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

// Claim claims a target in S3 until the folder is closed, and returns the way to publish it.
func (f *Folder) Claim(target commit.Target, claimant s3.Claimant) (*commit.ObjectCommit, error) {
	id, err := f.lockID()
	if err != nil {
		return nil, err
	}
	claimant.Owner = id
	if f.claim, err = f.store.Objects.Claim(target.ClaimURL(), claimant); err != nil {
		return nil, err
	}
	f.Staging = target.Staging(stagingPrefix + id)
	return &commit.ObjectCommit{Target: target, Store: f.store, Claim: f.claim, Staging: f.Staging}, nil
}

// release comes before the lock is let go, since whoever has the lock takes the claim for dead.
func (f *Folder) release() error {
	claim := f.claim
	if f.claim = nil; claim == nil {
		return nil
	}
	if err := claim.Release(); !errors.Is(err, s3.ErrLost) {
		return err
	}
	return f.removeWhole(f.Staging) // What it wrote before it knew has no place in the new claimant's output.
}

// tryWriting finds a missing bucket or a refused key before a task does.
func (f *Folder) tryWriting(folder string) error {
	if err := f.store.Objects.Put(folder+"/trial", nil, ""); err != nil {
		return fmt.Errorf("%s: %w", folder[:strings.LastIndexByte(folder, '/')], s3.Reason(err))
	}
	return f.removeWhole(folder)
}

func (f *Folder) removeWhole(path string) error {
	if store.IsURL(path) {
		return f.store.Objects.Prune(path, func(string) bool { return false })
	}
	return f.store.Remove(path)
}
