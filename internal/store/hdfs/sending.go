package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"

	"github.com/mrstream/mrstream/internal/system/bug"
)

// maxOffers is how often the NameNode is asked for a DataNode that has not failed of late.
const maxOffers = 8

// A sending is one request that gives a DataNode a whole file.
type sending struct {
	exchange
	host string
	body *io.PipeWriter
	// err is the outcome, once done is closed.
	err  error
	done chan struct{}
}

func (f file) beginSending(ctx context.Context, how params) (*sending, error) {
	create := &call{method: http.MethodPut, op: "CREATE", path: f.path, params: maps.Clone(how)}
	var avoided []string
	for range maxOffers {
		err := f.do(ctx, create)
		if err != nil && create.location == nil {
			return nil, err
		}
		if err != nil || !f.shuns(create.location.Hostname()) {
			break // With all of them excluded, the last that it offered gets another chance.
		}
		addresses, _ := net.DefaultResolver.LookupHost(ctx, create.location.Hostname()) // It knows them by address alone.
		avoided = append(avoided, addresses...)
		create.params["excludedatanodes"] = strings.Join(avoided, ",")
	}
	body, pipe := io.Pipe()
	s := &sending{exchange: newExchange(ctx), host: create.location.Hostname(), body: pipe, done: make(chan struct{})}
	request := &http.Request{Method: http.MethodPut, URL: create.location, Body: body, Header: http.Header{"Content-Type": {"application/octet-stream"}}}
	context.AfterFunc(s.ctx, func() { body.Close() }) // The request does not end while it waits for more of its body.
	go func() {
		defer close(s.done)
		defer s.cancel(nil)
		s.err = bug.Catch(func() error {
			answer, err := f.send(s.exchange, request)
			if err != nil {
				return err
			}
			return answer.Body.Close()
		})
	}()
	return s, nil
}

// Write returns the DataNode's answer as its error, if that has come early.
func (s *sending) Write(p []byte) (n int, err error) {
	err = s.await(func() error {
		n, err = s.body.Write(p)
		return err
	})
	if err != nil {
		err = cmp.Or(s.finish(), errors.New("it took the file for complete too early"))
	}
	return n, err
}

func (s *sending) write(content io.Reader) error {
	_, err := io.Copy(s, content)
	return err
}

// finish ends the file, and waits for the DataNode's answer.
func (s *sending) finish() error {
	s.body.Close()
	return s.await(func() error {
		<-s.done
		return s.err
	})
}
