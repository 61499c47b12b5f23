package s3

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// timing is a variable for tests' sake.
var timing = struct {
	// A connection on which nothing moves for stall is dropped.
	stall time.Duration
	// Pauses between attempts double from firstPause up to longestPause.
	firstPause, longestPause time.Duration
	// grace is how long cleaning up may go on after an interrupt.
	grace time.Duration
	// A claim is renewed every beat, and is dead once it has not been for lease.
	beat, lease time.Duration
}{
	stall: time.Minute, firstPause: 100 * time.Millisecond, longestPause: 15 * time.Second,
	grace: 2 * time.Second, beat: 5 * time.Second, lease: 30 * time.Second,
}

// A client is the process's connections and credentials.
type client struct {
	config
	transport   *http.Transport
	credentials *credentials.Credentials
	keySource   string // "" if requests are not signed

	// reached is set once the server has answered, and down while it has stopped answering.
	reached, down atomic.Bool

	mu      sync.Mutex
	regions map[string]string // of the buckets that are not in config.region
	cores   map[string]*minio.Core
}

// sharedClient costs a job that never names a URL nothing.
var sharedClient = sync.OnceValues(newClient)

func newClient() (*client, error) {
	config, err := loadConfig()
	if err != nil {
		return nil, err
	}
	c := &client{config: config, regions: map[string]string{}, cores: map[string]*minio.Core{}}
	c.region = cmp.Or(c.region, s3utils.GetRegionFromURL(*c.endpoint), "us-east-1")
	if c.transport, err = newTransport(config); err != nil {
		return nil, err
	}
	provider, source, err := config.keys()
	if provider == nil {
		return c, err
	}
	keys := credentials.New(provider)
	if _, err := keys.GetWithContext(nil); err == nil {
		c.credentials, c.keySource = keys, source
	} else if source != instanceRole {
		return nil, fmt.Errorf("cannot get credentials from %s: %w", source, err)
	}
	return c, nil
}

func newTransport(c config) (*http.Transport, error) {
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
	if c.caBundle != "" {
		bundle, err := os.ReadFile(c.caBundle)
		if err != nil {
			return nil, fmt.Errorf("cannot read AWS_CA_BUNDLE: %w", err)
		}
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(bundle)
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

// core returns the library's client for a bucket's region.
func (c *client) core(bucket string) (core *minio.Core, region string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	region = cmp.Or(c.regions[bucket], c.region)
	if core = c.cores[region]; core == nil {
		core, err = minio.NewCore(c.endpoint.Host, &minio.Options{
			Creds: c.credentials, Secure: c.endpoint.Scheme == "https", Transport: c.transport, Region: region,
			MaxRetries: 1, // Its own retries don't cover the body of a response.
		})
		c.cores[region] = core
	}
	return core, region, err
}

func (c *client) setRegion(bucket, region string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.regions[bucket] = region
}
