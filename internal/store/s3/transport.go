package s3

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/signer"
)

func newTransport(authorities *x509.CertPool) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return watchedConn{conn, timing.stall}, err
	}
	transport.MaxIdleConnsPerHost, transport.ResponseHeaderTimeout = 32, 0
	if authorities != nil {
		transport.TLSClientConfig.RootCAs = authorities
	}
	return transport, nil
}

// A watchedConn fails a read or write once nothing has moved in either direction for a while.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // Fails only if the read will.
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}

// A route is all that differs between the requests of one process.
type route struct {
	region string
	// keys is nil for unsigned requests.
	keys          *keys
	requesterPays bool
	// bareETags drops the quotes in If-Match.
	bareETags bool
}

// A headerEditor changes the headers that minio-go has no option for.
type headerEditor struct {
	route
	next http.RoundTripper
}

func (e headerEditor) RoundTrip(request *http.Request) (*http.Response, error) {
	if e.requesterPays || e.bareETags {
		edited, err := e.edit(request.Clone(request.Context()))
		if err != nil {
			return nil, err
		}
		request = edited
	}
	answer, err := e.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// minio-go fails a read if it cannot parse one of these, as with "Expires: 0". Nothing here needs them.
	for _, name := range []string{"Expires", "X-Amz-Restore", "X-Amz-Tagging", "X-Amz-Tagging-Count", "X-Minio-Source-Mtime"} {
		answer.Header.Del(name)
	}
	// It also insists on a date, which only tells a claim's age.
	if answer.Header.Get("Last-Modified") == "" {
		answer.Header.Set("Last-Modified", answer.Header.Get("Date"))
	}
	return answer, nil
}

// edit signs the request again, since a signature covers these headers.
func (e headerEditor) edit(request *http.Request) (*http.Request, error) {
	if etag := request.Header.Get("If-Match"); etag != "" && e.bareETags {
		request.Header.Set("If-Match", strings.Trim(etag, `"`))
	}
	if e.keys == nil {
		return request, nil
	}
	if e.requesterPays {
		request.Header.Set("X-Amz-Request-Payer", "requester")
	}
	key, err := e.keys.Retrieve()
	if err != nil {
		return nil, err
	}
	return signer.SignV4(*request, key.AccessKeyID, key.SecretAccessKey, key.SessionToken, e.region), nil
}
