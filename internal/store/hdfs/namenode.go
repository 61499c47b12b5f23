package hdfs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	neturl "net/url"
	"strings"
	"time"
)

// firstRounds is how often each NameNode is tried if none has ever answered, so that a wrong address fails at once.
const firstRounds = 3

// params are those of a request, beside the operation and the user.
type params map[string]string

// A call is one operation of a NameNode's.
type call struct {
	method, op, path string
	params           params
	// answer takes the JSON of the answer, unless it is nil.
	answer any

	// location is the DataNode's address for OPEN and CREATE.
	location *neturl.URL
	// repeated is set if an attempt has failed that may yet have taken effect.
	repeated bool
}

// do finds the active NameNode, and waits for one through a failover.
func (c *cluster) do(ctx context.Context, k *call) error {
	start := time.Now()
	for round := 1; ; round++ {
		var faults []string
		first := int(c.active.Load())
		for i := range c.addresses {
			place := (first + i) % len(c.addresses)
			err := c.authenticated(ctx, c.addresses[place], k)
			if ctx.Err() != nil && err != nil {
				return context.Cause(ctx)
			}
			if !mayPass(err) {
				c.active.Store(int32(place))
				c.down.Store(false)
				return err
			}
			k.repeated = k.repeated || !isStandby(err)
			faults = append(faults, describeFault(c.addresses[place], err))
		}
		switch reached := c.reached.Load(); {
		case !reached && round == firstRounds:
			return fmt.Errorf("no NameNode answers (%s); mrstream uses WebHDFS, whose address is dfs.namenode.http-address in HADOOP_CONF_DIR, or that of a webhdfs://HOST:PORT URL; "+
				"hdfs:///PATH, with three slashes, is on the default cluster", strings.Join(faults, "; "))
		case reached && (c.down.Load() || time.Since(start) > timing.failover):
			c.down.Store(true)
			return fmt.Errorf("no NameNode has been active for %s (%s); try again once the cluster is back", timing.failover, strings.Join(faults, "; "))
		}
		if err := pause(ctx, round); err != nil {
			return err
		}
	}
}

func describeFault(address string, err error) string {
	if isStandby(err) {
		return address + " is on standby"
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err
	}
	return address + ": " + err.Error()
}

// request escapes all but letters and digits, since Hadoop's servers take "+" and ";" for more than text.
func (k *call) request(address string, user params) (*http.Request, error) {
	escape := func(text string) string { return strings.ReplaceAll(neturl.QueryEscape(text), "+", "%20") }
	all := params{}
	maps.Copy(all, k.params)
	maps.Copy(all, user)
	url := address + "/webhdfs/v1" + strings.ReplaceAll(escape(k.path), "%2F", "/") + "?op=" + k.op
	for name, value := range all {
		if value != "" {
			url += "&" + name + "=" + escape(value)
		}
	}
	return http.NewRequest(k.method, url, nil) //nolint:noctx // It gets one when it is sent.
}

// try asks one NameNode once.
func (c *cluster) try(ctx context.Context, request *http.Request, k *call) error {
	answer, err := c.fetch(ctx, request)
	if _, refused := errors.AsType[*refusal](err); refused || err == nil {
		c.reached.Store(true)
	}
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if k.op == "OPEN" || k.op == "CREATE" {
		if k.location, err = answer.Location(); err != nil {
			return lastingError{fmt.Errorf("%s names no DataNode; give the address of a NameNode, since HttpFS is not supported", request.URL.Host)}
		}
		return nil
	}
	content, err := io.ReadAll(answer.Body)
	if err != nil {
		return err
	}
	if answer.StatusCode != http.StatusOK || k.answer != nil && json.Unmarshal(content, k.answer) != nil {
		return errNotWebHDFS(request.URL.Host, answer.Status)
	}
	return nil
}
