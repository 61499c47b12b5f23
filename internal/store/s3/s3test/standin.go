package s3test

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
)

// NewStandIn starts a server that lists and reads objects, and returns its URL. Unlike MinIO it
// takes any key as it is, as Amazon S3 does. Every bucket holds the same objects, and no signature is
// checked. Before each request it calls intercept, which returns true if it has answered.
func NewStandIn(t *testing.T, objects map[string]string, intercept func(http.ResponseWriter, *http.Request) bool) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept != nil && intercept(w, r) {
			return
		}
		_, key, _ := strings.Cut(r.URL.Path[1:], "/")
		content, exists := objects[key]
		switch {
		case r.URL.Query().Has("list-type"):
			list(w, objects, r.URL.Query().Get("prefix"))
		case exists:
			w.Header().Set("ETag", etag(content))
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(content))
		default:
			Refuse(http.StatusNotFound, "NoSuchKey")(w, r, nil)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// etag is quick, since every ranged read of a large object takes one.
func etag(content string) string { return fmt.Sprintf(`"%016x"`, xxhash.Sum64String(content)) }

func list(w http.ResponseWriter, objects map[string]string, prefix string) {
	type entry struct {
		Key, ETag string
		Size      int
	}
	var page struct {
		XMLName  xml.Name `xml:"ListBucketResult"`
		Contents []entry
	}
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		if strings.HasPrefix(key, prefix) {
			page.Contents = append(page.Contents, entry{key, etag(objects[key]), len(objects[key])})
		}
	}
	_ = xml.NewEncoder(w).Encode(page) // The client has gone.
}
