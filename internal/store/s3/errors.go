package s3

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	neturl "net/url"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/text"
)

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
func (s Session) explain(err error, c *client, via route, url string) error {
	bucket, _ := store.Split(url)
	server := c.endpoint.Scheme + "://" + c.endpoint.Host
	if lasting, ok := errors.AsType[lastingError](err); ok {
		return lasting.error
	}
	if renewal, ok := errors.AsType[keysError](err); ok {
		return renewal
	}
	answer, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		if request, ok := errors.AsType[*neturl.Error](err); ok {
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
		return store.ErrReplaced
	case code == "RequestTimeTooSkewed":
		return fmt.Errorf("this machine's clock is too far from that of %s; set it", server)
	case code == "InvalidObjectState":
		return errors.New("it is archived, as in Glacier, and cannot be read until it is restored; restore it with aws s3api restore-object, or leave it out")
	case refused && !s.signs(url):
		return refusal("%s refused access without keys; if bucket %s is not public, leave out --no-sign-request", server, bucket)
	case refused && via.keys == nil:
		return refusal("%s refused access, and no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", server)
	case via.keys != nil && (refused || strings.Contains(code, "Token") || strings.Contains(code, "Authorization")):
		return refusal("%s refused the key from %s (%s); check that it is right, has not expired, and may do this in bucket %s%s",
			server, via.keys.source, code, bucket, s.accessHint())
	}
	words := fmt.Sprintf("%s answered %s: %s", server, code, text.Excerpt([]byte(answer.Message)))
	if answer.StatusCode == http.StatusNotImplemented || code == minio.NotImplemented {
		return kindError{errors.ErrUnsupported, words}
	}
	return errors.New(words)
}

// accessHint names the flags that may cure a refusal, unless the user knows of them.
func (s Session) accessHint() string {
	if s.access.Unsigned || s.access.RequesterPays {
		return ""
	}
	return ". A public input may need --no-sign-request, and a requester-pays bucket needs --request-payer"
}
