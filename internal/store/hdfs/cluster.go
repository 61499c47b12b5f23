package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	neturl "net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/hadoop/site"
)

// timing is a variable for tests' sake.
var timing = struct {
	// A server that takes no connection for dial, or on whose connection nothing moves for stall, has failed.
	// A DataNode itself waits over a minute for another that has stopped answering.
	dial, stall time.Duration
	// Pauses between attempts double from firstPause up to longestPause.
	firstPause, longestPause time.Duration
	// failover is how long a cluster that has answered before gets to have an active NameNode again.
	failover time.Duration
	// recovery is how long HDFS gets to close a file whose writer has died. It starts after a minute.
	recovery time.Duration
	// A DataNode that has failed is the last choice for shun.
	shun time.Duration
	// grace is how long cleaning up may go on after an interrupt.
	grace time.Duration
}{
	dial: 10 * time.Second, stall: 150 * time.Second, firstPause: 100 * time.Millisecond, longestPause: 3 * time.Second,
	failover: 2 * time.Minute, recovery: 3 * time.Minute, shun: time.Minute, grace: 2 * time.Second,
}

// A client is the process's configuration and connections.
type client struct {
	settings site.Settings
	user     string
	http     *http.Client

	mu       sync.Mutex
	clusters map[string]*cluster // by the scheme and server of a URL
}

// sharedClient costs a job that never names HDFS nothing.
var sharedClient = sync.OnceValues(newClient)

// used is set once the process has named a file in HDFS.
var used atomic.Bool

func newClient() (*client, error) {
	settings, err := site.Load()
	return &client{
		settings: settings, user: cmp.Or(os.Getenv("HADOOP_USER_NAME"), site.Login()), clusters: map[string]*cluster{},
		http: &http.Client{
			Transport: &http.Transport{
				DialContext: (&net.Dialer{Timeout: timing.dial}).DialContext, TLSHandshakeTimeout: timing.dial,
				MaxIdleConnsPerHost: 16, IdleConnTimeout: 5 * time.Second, DisableCompression: true,
			},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, err
}

// A cluster is a service, and what this process has learnt of it.
type cluster struct {
	*client
	service
	identity
	// active is the place in addresses of the NameNode that answered last.
	active atomic.Int32
	// reached is set once a NameNode has answered, and down once one has been waited for in vain.
	reached, down atomic.Bool
	// failed has the time at which each DataNode last failed, by its host name.
	failed sync.Map
}

func (c *client) clusterOf(url string) (*cluster, error) {
	if err := checkURL(url); err != nil {
		return nil, err
	}
	scheme, rest, _ := strings.Cut(url, "://")
	server, _, _ := strings.Cut(rest, "/")
	c.mu.Lock()
	defer c.mu.Unlock()
	key := scheme + "://" + server
	if c.clusters[key] == nil {
		found, err := findService(c.settings, url)
		if err != nil {
			return nil, err
		}
		c.clusters[key] = &cluster{client: c, service: found}
	}
	return c.clusters[key], nil
}

func (c *cluster) shuns(host string) bool {
	when, ok := c.failed.Load(host)
	return ok && time.Since(when.(time.Time)) < timing.shun
}

var errStalled = errors.New("it has stopped answering")

// An exchange is one request and its answer. It ends if the server keeps it waiting for timing.stall.
type exchange struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
}

func newExchange(ctx context.Context) exchange {
	ctx, cancel := context.WithCancelCause(ctx)
	e := exchange{ctx, cancel, time.AfterFunc(timing.stall, func() { cancel(errStalled) })}
	e.watchdog.Stop()
	return e
}

// await counts only the time that is the server's. What a file's reader or writer does in between is not.
func (e exchange) await(wait func() error) error {
	e.watchdog.Reset(timing.stall)
	defer e.watchdog.Stop()
	return wait()
}

// send returns a refusal as an error. No error has the address, which may hold a token.
func (c *client) send(e exchange, request *http.Request) (*http.Response, error) {
	answer, err := c.http.Do(request.WithContext(e.ctx))
	if failure, ok := errors.AsType[*neturl.Error](err); ok {
		return nil, cmp.Or(context.Cause(e.ctx), failure.Err)
	}
	if answer.StatusCode >= http.StatusBadRequest {
		defer answer.Body.Close()
		return nil, refusalOf(answer)
	}
	return answer, nil
}

// fetch sends a request that has no body. The caller closes the answer's.
func (c *client) fetch(ctx context.Context, request *http.Request) (answer *http.Response, err error) {
	e := newExchange(ctx)
	err = e.await(func() error {
		answer, err = c.send(e, request)
		return err
	})
	if err != nil {
		e.cancel(nil)
		return nil, err
	}
	answer.Body = watchedBody{e, answer.Body}
	return answer, nil
}

type watchedBody struct {
	exchange
	body io.ReadCloser
}

func (b watchedBody) Read(p []byte) (n int, err error) {
	err = b.await(func() error {
		n, err = b.body.Read(p)
		return err
	})
	return n, err
}

func (b watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}

// pause waits before the attempt that follows so many failures.
func pause(ctx context.Context, failures int) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(min(timing.firstPause<<min(failures-1, 10), timing.longestPause)):
		return nil
	}
}
