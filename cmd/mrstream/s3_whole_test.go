package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestS3ObjectIsFetchedForItsMapper(t *testing.T) {
	f := newStandInFolder(t, map[string]string{"in/a.pdf": "%PDF-1.4", "in/b c.gz": "\x1f\x8b\x08", "in/old/d": "d"}, nil)
	// The copy of the first file is gone by the time that the second mapper runs.
	const mapper = `echo "${MRSTREAM_FILE##*/}" $(wc -c <"$MRSTREAM_FILE") $(find work -path '*.fetched/*' | wc -l)`
	got := f.ends(0, "2 records in", "run", "@/in", "--exclude", "old", "--input-format", "path", "-m", mapper, "-j", "1", "--tmp-dir", "work")
	if want := "a.pdf 8 1\nb c.gz 3 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	f.write("list", f.bucket.URL("in/old")+"\n"+f.bucket.URL("in/old/d")+"\n")
	got = f.ends(0, "1 record in", "run", "--files-from", "list", "--with-filename")
	if want := f.bucket.URL("in/old/d") + "\td\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestS3RefusalIsNoDamage(t *testing.T) {
	// Only the head that shows the codec can be had.
	f := newStandInFolder(t, map[string]string{"a.gz": "\x1f\x8b\x08" + strings.Repeat("x", 100_000)}, func(w http.ResponseWriter, r *http.Request) bool {
		refused := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "a.gz") && !strings.HasSuffix(r.Header.Get("Range"), "-4095")
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	f.ends(2, "reading gzip data", "run", "@/a.gz", "--skip-bad-files", "1")
}
