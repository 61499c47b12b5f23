package s3

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/text"
)

// A Claim is one job's sole right to something, kept as an object that is made and
// rewritten only by conditional PUTs. No two writes of it have the same content, so its
// ETag tells whether anyone has written since.
type Claim struct {
	session Session
	url     string
	stop    context.CancelFunc
	beating sync.WaitGroup

	mu      sync.Mutex
	holder  holder
	renewed time.Time
	lost    bool
	// bareETags is set once the server has refused quoted ones.
	bareETags bool
	// panicked is what ended the renewals. Confirm and Check return it.
	panicked error
}

// A holder is the content of a claim.
type holder struct {
	Job   string
	Beat  int
	Owner string
	// Host and Process are for people.
	Host    string
	Process int
}

func (h holder) String() string {
	return fmt.Sprintf("process %d on %s", h.Process, text.Printable(h.Host))
}

// A sighting is a claim as it was read.
type sighting struct {
	holder
	etag string
	age  time.Duration // by the server's clock
}

func (s Session) sight(url string) (seen sighting, err error) {
	err = s.do("read", url, func(c call) error {
		body, info, header, err := c.GetObject(c.ctx, c.bucket, c.key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		content, err := io.ReadAll(io.LimitReader(body, 4<<10))
		seen = sighting{etag: info.ETag}
		if now, err := http.ParseTime(header.Get("Date")); err == nil {
			seen.age = now.Sub(info.LastModified) - time.Second // Both are in whole seconds.
		}
		_ = json.Unmarshal(content, &seen.holder) // One that makes no sense is nobody's, and ages like any other.
		return err
	})
	return seen, err
}

// maxRounds is more than any race takes, and ends the dealings with a server that makes no sense.
const maxRounds = 10

// Claim takes the claim at a URL, and keeps it alive until Release. It fails on a server
// that lacks what a commit needs.
func (s Session) Claim(url string, who store.Claimant) (*Claim, error) {
	host, _ := os.Hostname()
	c := &Claim{session: s, url: url, holder: holder{Job: rand.Text(), Owner: who.Owner, Host: host, Process: os.Getpid()}}
	if err := c.take(s, who); err != nil {
		return nil, err
	}
	if err := c.rehearse(s); err != nil {
		if seen, sightErr := s.Cleanup().sight(url); sightErr == nil && seen.Job == c.holder.Job {
			_ = s.Remove(url) // The first error says more.
		}
		return nil, err
	}
	ctx, stop := context.WithCancel(s.context())
	c.stop = stop
	c.beating.Go(func() {
		err := bug.Catch(func() error {
			c.beat(s.With(ctx), who.Lost)
			return nil
		})
		c.mu.Lock()
		defer c.mu.Unlock()
		c.panicked = err
	})
	return c, nil
}

// take looks before it writes, so that a claim holds even on a server that ignores If-None-Match.
func (c *Claim) take(s Session, who store.Claimant) error {
	for range maxRounds {
		seen, err := s.sight(c.url)
		if err == nil && seen.Job == c.holder.Job {
			return nil // The last write succeeded, and only its answer was lost.
		}
		if err == nil {
			err = s.awaitDeath(c.url, seen, who)
		}
		if errors.Is(err, fs.ErrNotExist) {
			seen, err = sighting{}, nil
		}
		if err != nil {
			return err
		}
		if err := c.write(s, seen.etag); !isBeaten(err) {
			return err
		}
	}
	return errNoConditions
}

// isBeaten reports a conditional write that found another state than it expected.
func isBeaten(err error) bool {
	return errors.Is(err, store.ErrReplaced) || errors.Is(err, fs.ErrNotExist)
}

// awaitDeath returns nil once the claim that was seen may be replaced.
func (s Session) awaitDeath(url string, seen sighting, who store.Claimant) error {
	left := timing.lease - max(seen.age, 0)
	dead := left <= 0 || seen.Owner == who.Owner
	if !who.TakeOver {
		return &store.HeldError{Holder: seen.String(), Dead: dead}
	}
	if dead {
		return nil
	}
	who.Waiting(seen.String(), left)
	for deadline := time.Now().Add(left); time.Now().Before(deadline); {
		if err := s.sleep(timing.beat / 10); err != nil {
			return err
		}
		now, err := s.sight(url)
		if err != nil {
			return err
		}
		if now.etag != seen.etag {
			return &store.HeldError{Holder: now.String(), Live: true}
		}
	}
	return nil
}

// beat outlives a fault of the network: if nobody took the claim meanwhile, it is still good.
func (c *Claim) beat(s Session, lost func()) {
	for s.sleep(timing.beat) == nil {
		if errors.Is(c.Confirm(s), store.ErrLost) {
			lost()
			return
		}
	}
}

// Confirm asks the server whether the claim is still the job's. If so, it stays so for a lease.
//
// It reads before it writes: the last write may have lost its answer, and some servers
// let If-Match pass where there is no object.
func (c *Claim) Confirm(s Session) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.panicked != nil {
		return c.panicked
	}
	for round := 1; !c.lost; round++ {
		seen, err := s.sight(c.url)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if c.lost = err != nil || seen.Job != c.holder.Job; !c.lost {
			if err := c.write(s, seen.etag); !isBeaten(err) {
				return err
			}
			if round == maxRounds {
				return errNoConditions
			}
		}
	}
	return store.ErrLost
}

// Check is Confirm, but asks only if the claim has not been renewed lately.
func (c *Claim) Check(s Session) error {
	c.mu.Lock()
	// The monotonic clock stands still while a machine sleeps.
	fresh := !c.lost && c.panicked == nil && max(time.Since(c.renewed), time.Since(c.renewed.Round(0))) < timing.lease/2
	c.mu.Unlock()
	if fresh {
		return nil
	}
	return c.Confirm(s)
}

// Release gives the claim up, if it is still the job's.
func (c *Claim) Release() error {
	c.stop()
	c.beating.Wait()
	if err := c.Confirm(c.session.Cleanup()); err != nil {
		return err
	}
	c.mu.Lock()
	c.lost = true
	c.mu.Unlock()
	return c.session.Remove(c.url)
}
