package main

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestS3ParquetIsReadByRange(t *testing.T) {
	content, err := os.ReadFile("../../internal/format/parquet/testdata/types-none.parquet")
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var ranges []string
	f := newStandInFolder(t, map[string]string{"in/dt=1/a": string(content)}, func(_ http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/a") {
			ranges = append(ranges, r.Header.Get("Range"))
		}
		return false
	})
	// A job that may skip records reads all their columns.
	got := f.ends(0, "40 records in", "run", "@/in", "--key", "dt", "-r", "@sum:n", "--split-size", "1K", "--skip-bad-records", "1")
	if want := `{"dt":1,"n_sum":780}` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	mu.Lock()
	defer mu.Unlock()
	// Its two row groups have 31 columns each, and neighbours share a request.
	if len(ranges) > 20 || strings.Count(strings.Join(ranges, " "), "bytes=") != len(ranges) {
		t.Errorf("the requests were for %q", ranges)
	}
}

func TestS3ParquetIsWritten(t *testing.T) {
	const rows = `{"n":2,"dt":"a/b"}` + "\n" + `{"n":1,"dt":"c"}` + "\n"
	f := newS3Folder(t)
	f.both("in", rows)
	for range 2 {
		f.ends(0, "2 records in", "run", "@/in", "--route-by", ".dt", "--output-format", "parquet", "--schema", "n:int", "-o", "@/table", "--overwrite")
	}
	f.ends(0, "2 records in", "run", "@/table", "--sort", "n:r", "--output-file", "@/sorted.parquet")
	if got := f.ends(0, "2 records in", "run", "@/sorted.parquet"); got != rows {
		t.Errorf("got %q, want %q", got, rows)
	}
}
