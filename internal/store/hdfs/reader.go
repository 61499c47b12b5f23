package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	neturl "net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/ranged"
)

// triesEach is how often each of a block's replicas may fail before the block counts as missing.
const triesEach = 2

// A download is of one version of a file.
type download struct {
	file
	ctx       context.Context
	url, node string
	version   string
	// unclosed is set for a file whose writer has died. Its length may grow as HDFS recovers it.
	unclosed bool
	// pinned is the file's status, from the first read on.
	pinned *status
}

// Open makes no request: a missing file fails the first read.
func (s files) Open(ctx context.Context, url, version string) (store.Reader, error) {
	f, err := find(url)
	if err != nil {
		return nil, pathError("open", url, err)
	}
	d := &download{file: f, ctx: ctx, url: url, node: s.node, version: version}
	return ranged.New(func(from, to int64, use func(ranged.Range) error) error {
		return pathError("read", url, d.fetchRange(from, to, use))
	}), nil
}

// checkVersion finds whether the path still leads to the version that is being read.
func (d *download) checkVersion() error {
	now, err := d.status(d.ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist) && d.pinned != nil:
		return store.ErrReplaced
	case err != nil:
		return err
	case now.mode().IsDir():
		return syscall.EISDIR
	case !d.unclosed && d.version != "" && d.version != now.version():
		return store.ErrReplaced
	}
	d.version, d.pinned = now.version(), &now
	return nil
}

// fetchRange stops at the end of a block, since the next may be on other DataNodes.
func (d *download) fetchRange(from, to int64, use func(ranged.Range) error) error {
	if d.pinned == nil {
		if err := d.checkVersion(); err != nil {
			return err
		}
	}
	size, blockSize := d.pinned.Length, max(d.pinned.BlockSize, 1)
	if from >= size {
		return use(ranged.Range{Size: size})
	}
	to = min(to, size, from-from%blockSize+blockSize)
	start := time.Now()
	for failures, waits := map[string]int{}, 0; ; {
		source, err := d.choose(from, to, failures)
		if err == nil {
			err = d.read(source, to, use)
			if d.unclosed && lacksLength(err) && time.Since(start) < timing.recovery {
				d.askForRecovery()
				waits++
				if err = pause(d.ctx, waits); err == nil {
					continue
				}
			}
			if isDataNodesFault(err) && d.ctx.Err() == nil {
				host := source.Hostname()
				d.failed.Store(host, time.Now())
				failures[host]++
				if err = pause(d.ctx, failures[host]); err == nil {
					continue
				}
			}
		}
		if err != nil && errors.Is(d.checkVersion(), store.ErrReplaced) {
			return store.ErrReplaced
		}
		return err
	}
}

// lacksLength reports whether a file's writer died just as it began a block. No DataNode
// then reads any of the file, until the NameNode has closed it.
func lacksLength(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && strings.Contains(r.message, "Cannot obtain block length")
}

// askForRecovery has the NameNode close the file, which by itself it does only after 20 minutes.
// WebHDFS has no call for that, but a truncation starts with it, and one to this length then fails.
func (d *download) askForRecovery() {
	_ = d.do(d.ctx, &call{method: http.MethodPost, op: "TRUNCATE", path: d.path, params: params{"newlength": fmt.Sprint(int64(math.MaxInt64))}})
}

// read checks the version once the DataNode has opened the file, which it does by its path.
func (d *download) read(source *neturl.URL, to int64, use func(ranged.Range) error) error {
	answer, err := d.fetch(d.ctx, &http.Request{Method: http.MethodGet, URL: source})
	if err != nil {
		return err
	}
	if err := d.checkVersion(); err != nil {
		answer.Body.Close()
		return lastingError{err}
	}
	return use(ranged.Range{Body: answer.Body, End: to, Size: d.pinned.Length})
}

// choose returns the address from which to read a range. The NameNode offers the replica that is
// nearest to this process's IP address, but goes on offering a dead DataNode for ten minutes, and
// cannot tell which node a pod is on.
func (d *download) choose(from, to int64, failures map[string]int) (*neturl.URL, error) {
	open := &call{method: http.MethodGet, op: "OPEN", path: d.path, params: span(from, to-from)}
	if len(failures) == 0 {
		err := d.do(d.ctx, open)
		if err != nil && !isException(err, "IOException") { // That is its word for a block with no replica.
			return nil, err
		}
		if err == nil && !d.shuns(open.location.Hostname()) && (d.node == "" || store.SameHost(d.node, open.location.Hostname())) {
			return open.location, nil
		}
	}
	blocks, _, err := d.blocks(d.ctx, from, 1)
	if err != nil || len(blocks) == 0 {
		return nil, cmp.Or(err, store.ErrReplaced)
	}
	replicas := slices.Clone(blocks[0].Locations)
	slices.SortStableFunc(replicas, func(a, b replica) int { return d.cost(a, failures) - d.cost(b, failures) })
	if len(replicas) == 0 || blocks[0].IsCorrupt || failures[replicas[0].HostName] >= triesEach || total(failures) >= 2*triesEach*len(replicas) {
		return nil, d.errMissing(blocks[0])
	}
	if open.location != nil && open.location.Hostname() == replicas[0].HostName {
		return open.location, nil
	}
	var others []string
	for _, other := range replicas[1:] {
		others = append(others, other.Name)
	}
	open.params["excludedatanodes"] = strings.Join(others, ",")
	err = d.do(d.ctx, open)
	return open.location, err
}

// cost ranks replicas: by their failures at this range, then by those of late, and then this node's first.
func (d *download) cost(r replica, failures map[string]int) int {
	cost := 4 * failures[r.HostName]
	if d.shuns(r.HostName) {
		cost += 2
	}
	if !store.SameHost(d.node, r.HostName) {
		cost++
	}
	return cost
}

func total(failures map[string]int) (sum int) {
	for _, n := range failures {
		sum += n
	}
	return sum
}

func (d *download) errMissing(b block) error {
	why := "no DataNode has it"
	if len(b.Locations) > 0 {
		why = "it could not be read from " + strings.Join(slices.Sorted(slices.Values(b.hosts())), ", ")
	}
	if b.IsCorrupt && len(b.Locations) > 0 {
		why = "it is corrupt"
	}
	return fmt.Errorf("the block blk_%d, with bytes %d-%d, is missing: %s; hdfs fsck -files -blocks -locations on the file tells more",
		b.Block.BlockID, b.StartOffset, b.end(), why)
}
