package s3

import (
	"cmp"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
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
	transport http.RoundTripper
	// keys looks for credentials when the first request needs them.
	keys func() (*keys, error)

	// reached is set once the server has answered, and down while it has stopped answering.
	reached, down atomic.Bool

	mu      sync.Mutex
	regions map[string]string // of the buckets that are not in config.region
	cores   map[route]*minio.Core
}

// sharedClient costs a job that never names a URL nothing.
var sharedClient = sync.OnceValues(func() (*client, error) {
	sharedClientUsed.Store(true)
	return newClient()
})

var sharedClientUsed atomic.Bool

func newClient() (*client, error) {
	config, err := loadConfig()
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(config.authorities)
	if err != nil {
		return nil, err
	}
	return &client{
		config: config, transport: transport, keys: sync.OnceValues(config.findKeys),
		regions: map[string]string{}, cores: map[route]*minio.Core{},
	}, nil
}

// core returns the library's client for a route.
func (c *client) core(via route) (*minio.Core, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if core := c.cores[via]; core != nil {
		return core, nil
	}
	options := minio.Options{
		Secure: c.endpoint.Scheme == "https", Transport: headerEditor{via, c.transport}, Region: via.region,
		MaxRetries: 1, // Its own retries don't cover the body of a response.
	}
	if via.keys != nil {
		options.Creds = credentials.New(via.keys)
	}
	core, err := minio.NewCore(c.endpoint.Host, &options)
	if err != nil {
		return nil, err
	}
	core.SetS3EnableDualstack(c.dualStack) // It is on by default, and VPC endpoints don't serve those hosts.
	c.cores[via] = core
	return core, nil
}

func (c *client) regionOf(bucket string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.regions[bucket], c.region)
}

func (c *client) setRegion(bucket, region string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.regions[bucket] = region
}
