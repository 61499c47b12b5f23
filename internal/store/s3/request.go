package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/system/interrupt"
	"github.com/mrstream/mrstream/internal/text"
)

// A Session makes requests that end with a context. The zero value's never end.
type Session struct {
	ctx, lingering context.Context
	cleaning       bool
	access         store.Access
	bareETags      bool
	connect        func() (*client, error) // nil for the shared client
}

// With returns a session whose requests end with ctx. Removals and aborts outlast it:
// they end a moment after the first context that the session was given.
func (s Session) With(ctx context.Context) Session {
	s.cleaning = s.cleaning || ctx == s.lingering
	if s.ctx = ctx; s.lingering == nil {
		var cancel context.CancelCauseFunc
		s.lingering, cancel = context.WithCancelCause(context.Background())
		grace := timing.grace
		context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { cancel(context.Cause(ctx)) }) })
	}
	return s
}

// Cleanup returns the session in which to tidy up after this one.
func (s Session) Cleanup() Session {
	s.ctx, s.cleaning = s.lingering, true
	return s
}

// signs reports whether requests for a URL carry keys. What a job tidies up is always its own.
func (s Session) signs(url string) bool {
	return !s.access.Unsigned || s.cleaning || slices.ContainsFunc(s.access.Own, func(own string) bool {
		scheme, _, _ := strings.Cut(strings.ToLower(own), "://")
		return slices.Contains(schemes, scheme) && strings.HasPrefix(folderURL(url), folderURL(own))
	})
}

func (s Session) context() context.Context { return cmp.Or(s.ctx, context.Background()) }

// Err returns why the session has ended, or nil.
func (s Session) Err() error { return context.Cause(s.context()) }

func (s Session) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
	case <-s.context().Done():
	}
	return s.Err()
}

func (s Session) client() (*client, error) {
	if s.connect == nil {
		return interrupt.Await(s.context(), sharedClient)
	}
	return interrupt.Await(s.context(), s.connect)
}

// A call is one attempt at a request.
type call struct {
	*minio.Core
	ctx         context.Context
	bucket, key string
	repeated    bool
}

// unreachedAttempts keeps a mistyped endpoint from taking a minute to report.
const unreachedAttempts = 4

// do runs request until it succeeds, fails for good, or has had its attempts.
func (s Session) do(op, url string, request func(call) error) error {
	err := checkURL(url)
	if err != nil {
		return err
	}
	via := route{requesterPays: s.access.RequesterPays, bareETags: s.bareETags}
	c, err := s.client()
	if err == nil && s.signs(url) {
		via.keys, err = interrupt.Await(s.context(), c.keys)
	}
	if err == nil {
		err = s.attempt(c, via, url, request)
	}
	if err == nil {
		return nil
	}
	return cmp.Or[error](s.Err(), &fs.PathError{Op: op, Path: url, Err: err})
}

func (s Session) attempt(c *client, via route, url string, request func(call) error) error {
	bucket, key := store.Split(url)
	moved := false
	for attempt, pause := 1, timing.firstPause; ; attempt, pause = attempt+1, min(2*pause, timing.longestPause) {
		via.region = c.regionOf(bucket)
		core, err := c.core(via)
		if err = cmp.Or(s.Err(), err); err != nil {
			return err
		}
		err = request(call{core, s.context(), bucket, key, attempt > 1})
		if _, panicked := errors.AsType[*bug.Error](err); panicked {
			return err
		}
		answer, answered := errors.AsType[minio.ErrorResponse](err)
		if err == nil || answered {
			c.reached.Store(true)
		}
		unreachable := !c.reached.Load() && attempt >= unreachedAttempts || s.cleaning && c.down.Load()
		switch {
		case err == nil:
			c.down.Store(false)
			return nil
		case answer.Region != "" && answer.Region != via.region && !moved && answer.StatusCode <= http.StatusBadRequest:
			c.setRegion(bucket, answer.Region)
			moved = true
			continue
		case s.Err() != nil || !mayPass(err):
			return s.explain(err, c, via, url)
		case attempt >= c.attempts || unreachable:
			c.down.Store(true)
			return fmt.Errorf("gave up after %s: %w", text.Count(attempt, "attempt"), s.explain(err, c, via, url))
		}
		if err := s.sleep(pause/2 + rand.N(pause/2)); err != nil {
			return err
		}
	}
}
