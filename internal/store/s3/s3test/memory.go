package s3test

import (
	"encoding/xml"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Memory is a server that can also be written to, for tests that need no MinIO. Every bucket
// holds the same objects, and no signature is checked.
type Memory struct {
	URL string

	mu              sync.Mutex
	objects, labels map[string]string
	uploads         map[string]map[int]string
	requests        []string
}

// NewMemory starts an empty one.
func NewMemory(t testing.TB) *Memory {
	m := &Memory{objects: map[string]string{}, labels: map[string]string{}, uploads: map[string]map[int]string{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Env returns the variables with which mrstream reaches the server, and nothing else.
func (m *Memory) Env() []string {
	return []string{"AWS_ENDPOINT_URL=" + m.URL, "AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=secret", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true"}
}

// Objects returns the content of each object, by its key.
func (m *Memory) Objects() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.objects)
}

// TakeRequests returns those since the last call, each as "METHOD key", or "LIST prefix".
func (m *Memory) TakeRequests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := m.requests
	m.requests = nil
	return requests
}

func (m *Memory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	// A client may take its time over an answer, which must not hold up the others.
	answer := httptest.NewRecorder()
	m.mu.Lock()
	m.serve(answer, r, string(body))
	m.mu.Unlock()
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // The client has gone.
}

const labelHeader = "X-Amz-Meta-Mrstream"

func (m *Memory) serve(w http.ResponseWriter, r *http.Request, body string) {
	_, key, _ := strings.Cut(r.URL.Path[1:], "/")
	query := r.URL.Query()
	if query.Has("list-type") {
		m.requests = append(m.requests, "LIST "+query.Get("prefix"))
		list(w, m.objects, query.Get("prefix"))
		return
	}
	m.requests = append(m.requests, r.Method+" "+key)
	content, exists := m.objects[key]
	switch {
	case query.Has("uploads"), query.Has("uploadId"):
		m.serveUpload(w, r, key, body)
	case query.Has("delete"):
		var named struct{ Object []struct{ Key string } }
		_ = xml.Unmarshal([]byte(body), &named) // Nothing is then removed.
		for _, object := range named.Object {
			delete(m.objects, object.Key)
		}
		reply(w, "DeleteResult")
	case r.Method == http.MethodDelete:
		delete(m.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPut:
		m.put(w, r, key, body)
	case exists:
		w.Header().Set("ETag", etag(content))
		w.Header().Set(labelHeader, m.labels[key])
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(content))
	default:
		Refuse(http.StatusNotFound, "NoSuchKey")(w, r, nil)
	}
}

func (m *Memory) put(w http.ResponseWriter, r *http.Request, key, body string) {
	old, exists := m.objects[key]
	match := r.Header.Get("If-Match")
	if exists && r.Header.Get("If-None-Match") != "" || match != "" && (!exists || match != etag(old)) {
		Refuse(http.StatusPreconditionFailed, "PreconditionFailed")(w, r, nil)
		return
	}
	source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source")) // A bad one names no object.
	if source == "" {
		m.objects[key], m.labels[key] = body, r.Header.Get(labelHeader)
		w.Header().Set("ETag", etag(body))
		return
	}
	_, source, _ = strings.Cut(strings.TrimPrefix(source, "/"), "/")
	content, exists := m.objects[source]
	if !exists {
		Refuse(http.StatusNotFound, "NoSuchKey")(w, r, nil)
		return
	}
	m.objects[key] = content
	reply(w, "CopyObjectResult", "ETag", etag(content))
}

func (m *Memory) serveUpload(w http.ResponseWriter, r *http.Request, key, body string) {
	id := r.URL.Query().Get("uploadId")
	parts := m.uploads[id]
	switch {
	case r.Method == http.MethodGet:
		reply(w, "ListMultipartUploadsResult")
	case id == "":
		id = strconv.Itoa(len(m.uploads))
		m.uploads[id] = map[int]string{}
		reply(w, "InitiateMultipartUploadResult", "UploadId", id)
	case parts == nil:
		Refuse(http.StatusNotFound, "NoSuchUpload")(w, r, nil)
	case r.Method == http.MethodPut:
		number, _ := strconv.Atoi(r.URL.Query().Get("partNumber")) // The library always sends one.
		parts[number] = body
		w.Header().Set("ETag", etag(body))
	case r.Method == http.MethodDelete:
		m.uploads[id] = nil
		w.WriteHeader(http.StatusNoContent)
	default:
		var whole strings.Builder
		for _, number := range slices.Sorted(maps.Keys(parts)) {
			whole.WriteString(parts[number])
		}
		m.objects[key], m.uploads[id] = whole.String(), nil
		reply(w, "CompleteMultipartUploadResult", "Bucket", "any", "ETag", etag(whole.String()))
	}
}

// reply writes an XML element with pairs of a field's name and its value, which needs no escaping.
func reply(w io.Writer, name string, fields ...string) {
	content := ""
	for pair := range slices.Chunk(fields, 2) {
		content += "<" + pair[0] + ">" + pair[1] + "</" + pair[0] + ">"
	}
	_, _ = io.WriteString(w, "<"+name+">"+content+"</"+name+">") // The client has gone.
}
