package s3test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// A Fault answers a request in its own way. It can get the real answer from forward.
type Fault func(w http.ResponseWriter, r *http.Request, forward func() *http.Response)

// A Proxy stands before MinIO.
type Proxy struct {
	URL string

	mu       sync.Mutex
	choose   func(*http.Request) Fault
	requests []*http.Request
}

// NewProxy starts a proxy that passes everything on.
func NewProxy(t *testing.T) *Proxy {
	server, transport, p := endpoint(t), &http.Transport{DisableCompression: true}, &Proxy{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fault(r)(w, r, func() *http.Response {
			out := r.Clone(r.Context())
			out.URL.Scheme, out.URL.Host, out.RequestURI = server.Scheme, server.Host, ""
			answer, err := transport.RoundTrip(out)
			if err != nil {
				panic(http.ErrAbortHandler)
			}
			return answer
		})
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
		transport.CloseIdleConnections()
	})
	p.URL = front.URL
	return p
}

// Set has choose pick each request's fault, or nil for none. It is called for one at a time.
func (p *Proxy) Set(choose func(*http.Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.choose = choose
}

func (p *Proxy) fault(r *http.Request) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, r)
	if p.choose != nil {
		if fault := p.choose(r); fault != nil {
			return fault
		}
	}
	return Pass
}

// Requests returns those that have come since the last call.
func (p *Proxy) Requests() (requests []*http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests, p.requests = p.requests, nil
	return requests
}

// Pass is no fault.
func Pass(w http.ResponseWriter, r *http.Request, forward func() *http.Response) {
	CutAnswer(1<<62)(w, r, forward)
}

// CutAnswer drops the connection after so many bytes of the answer's body.
func CutAnswer(bytes int64) Fault {
	return func(w http.ResponseWriter, _ *http.Request, forward func() *http.Response) {
		answer := forward()
		defer answer.Body.Close()
		maps.Copy(w.Header(), answer.Header)
		w.WriteHeader(answer.StatusCode)
		if _, err := io.CopyN(w, answer.Body, bytes); !errors.Is(err, io.EOF) {
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	}
}

// cutRequest drops the connection halfway through the request's body.
func cutRequest(_ http.ResponseWriter, r *http.Request, _ func() *http.Response) {
	_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength/2)
	panic(http.ErrAbortHandler)
}

// LoseAnswer lets the request take effect, and drops the connection.
func LoseAnswer(_ http.ResponseWriter, _ *http.Request, forward func() *http.Response) {
	answer := forward()
	_, _ = io.Copy(io.Discard, answer.Body)
	answer.Body.Close()
	panic(http.ErrAbortHandler)
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ func() *http.Response) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// Refuse answers with an S3 error.
func Refuse(status int, code string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ func() *http.Response) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>The proxy says no.</Message></Error>", code)
	}
}

// Flaky returns a chooser that takes the ways of failing in turn, for one request in every so many.
func Flaky(every int) func(*http.Request) Fault {
	faults := []Fault{CutAnswer(100), Refuse(http.StatusServiceUnavailable, "SlowDown"), cutRequest, LoseAnswer, CutAnswer(70_000)}
	requests := 0
	return func(*http.Request) Fault {
		if requests++; requests%every != 0 {
			return nil
		}
		return faults[requests/every%len(faults)]
	}
}
