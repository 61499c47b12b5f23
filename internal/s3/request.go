package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/mrstream/mrstream/internal/text"
)

// A Session makes requests that end with a context. The zero value's never end.
type Session struct {
	ctx, lingering context.Context
	cleaning       bool
	connect        func() (*client, error) // nil for the shared client
}

// With returns a session whose requests end with ctx. Removals and aborts outlast it:
// they end a moment after the first context that the session was given.
func (s Session) With(ctx context.Context) Session {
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

func (s Session) context() context.Context { return cmp.Or(s.ctx, context.Background()) }

// Err returns why the session has ended, or nil.
func (s Session) Err() error { return context.Cause(s.context()) }

// await walks away from an operation that takes no context.
func await[T any](ctx context.Context, op func() (T, error)) (value T, err error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = op()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

func (s Session) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
	case <-s.context().Done():
	}
	return s.Err()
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
	err := CheckURL(url)
	if err != nil {
		return err
	}
	connect := s.connect
	if connect == nil {
		connect = sharedClient
	}
	c, err := await(s.context(), connect)
	if err == nil {
		err = s.attempt(c, url, request)
	}
	if err == nil {
		return nil
	}
	return cmp.Or[error](s.Err(), &fs.PathError{Op: op, Path: url, Err: err})
}

func (s Session) attempt(c *client, url string, request func(call) error) error {
	bucket, key := Split(url)
	moved := false
	for attempt, pause := 1, timing.firstPause; ; attempt, pause = attempt+1, min(2*pause, timing.longestPause) {
		core, region, err := c.core(bucket)
		if err = cmp.Or(s.Err(), err); err != nil {
			return err
		}
		err = request(call{core, s.context(), bucket, key, attempt > 1})
		answer, answered := errors.AsType[minio.ErrorResponse](err)
		if err == nil || answered {
			c.reached.Store(true)
		}
		switch {
		case err == nil:
			c.down.Store(false)
			return nil
		case answer.Region != "" && answer.Region != region && !moved && answer.StatusCode <= http.StatusBadRequest:
			c.setRegion(bucket, answer.Region)
			moved = true
			continue
		case s.Err() != nil || !mayPass(err):
			return c.explain(err, bucket)
		case attempt >= c.attempts || attempt >= unreachedAttempts && !c.reached.Load() || s.cleaning && c.down.Load():
			c.down.Store(true)
			return fmt.Errorf("gave up after %s: %w", text.Count(attempt, "attempt"), c.explain(err, bucket))
		}
		if err := s.sleep(pause/2 + rand.N(pause/2)); err != nil {
			return err
		}
	}
}

// A lastingError is a fault that no further attempt will cure.
type lastingError struct{ error }

func (e lastingError) Unwrap() error { return e.error }

func mayPass(err error) bool {
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch answer.Code {
		case "RequestTimeout", "IncompleteBody", "BadDigest", "ConditionalRequestConflict", "OperationAborted", "InternalError", "SlowDown":
			return true
		}
		status := answer.StatusCode
		return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 499 && status != http.StatusNotImplemented
	}
	_, lasting := errors.AsType[lastingError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !lasting && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

func statusOf(err error) int { return minio.ToErrorResponse(err).StatusCode }

// ErrReplaced reports an object that is not the version that was asked for.
var ErrReplaced = errors.New("it was replaced while the job was running; run the job again once its input has stopped changing")

// Reason returns an error without its operation and URL, for a caller that names a better one.
func Reason(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// A kindError has words of its own, and is one of the fs errors.
type kindError struct {
	kind  error
	words string
}

func (e kindError) Error() string { return e.words }
func (e kindError) Unwrap() error { return e.kind }

var (
	errMissing  = kindError{fs.ErrNotExist, "no such object"}
	errNoBucket = errors.New("no bucket")
)

func refusal(format string, args ...any) error {
	return kindError{fs.ErrPermission, fmt.Sprintf(format, args...)}
}

// explain words a failure. It passes on none of what a server says about credentials, which may quote them.
func (c *client) explain(err error, bucket string) error {
	server := c.endpoint.Scheme + "://" + c.endpoint.Host
	if lasting, ok := errors.AsType[lastingError](err); ok {
		return lasting.error
	}
	answer, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		if request, ok := errors.AsType[*url.Error](err); ok {
			err = request.Err
		}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return fmt.Errorf("cannot trust %s (%w); name its authority's certificate with AWS_CA_BUNDLE", server, err)
		}
		// Not wrapped, or a cut connection's io.EOF would pass for the end of the object.
		return fmt.Errorf("no full answer from %s (%s); check the network and AWS_ENDPOINT_URL", server, err.Error())
	}
	code := text.Printable(answer.Code)
	refused := answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusUnauthorized
	switch {
	case code == minio.NoSuchBucket:
		return fmt.Errorf("%s has %w %s; check the name and AWS_ENDPOINT_URL, or make the bucket", server, errNoBucket, bucket)
	case code == minio.NoSuchKey:
		return errMissing
	case answer.StatusCode == http.StatusPreconditionFailed:
		return ErrReplaced
	case code == "RequestTimeTooSkewed":
		return fmt.Errorf("this machine's clock is too far from that of %s; set it", server)
	case refused && c.keySource == "":
		return refusal("%s refused access, and no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", server)
	case refused || strings.Contains(code, "Token") || strings.Contains(code, "Authorization"):
		return refusal("%s refused the key from %s (%s); check that it is right, has not expired, and may do this in bucket %s", server, c.keySource, code, bucket)
	}
	return fmt.Errorf("%s answered %s: %s", server, code, text.Excerpt([]byte(answer.Message)))
}
