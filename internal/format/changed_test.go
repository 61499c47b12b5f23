package format

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"
)

func TestChanges(t *testing.T) {
	content := bytes.Repeat([]byte("0123456\n"), 8*sumPiece/8)
	past := time.Unix(1e9, 0)
	// write makes a file with one byte altered, unless at is negative, and with the old time.
	write := func(path string, at int) error {
		edited := bytes.Clone(content)
		if at >= 0 {
			edited[at] = 'x'
		}
		return errors.Join(os.WriteFile(path, edited, 0o600), os.Chtimes(path, past, past))
	}
	const same, unsure, changed = "same", "unsure", "changed"
	const outsideSample = 3 * sumPiece
	for _, c := range []struct {
		what         string
		do           func() error
		small, large string
	}{
		{"nothing", func() error { return nil }, same, same},
		{"chmod", func() error { return os.Chmod("in", 0o400) }, same, same},
		{"chmod to the same mode", func() error { return os.Chmod("in", 0o600) }, same, unsure},
		{"a hard link", func() error { return os.Link("in", "other") }, same, same},
		{"touch", func() error { return os.Chtimes("in", past, time.Now()) }, same, changed},
		{"an edit", func() error { return errors.Join(write("in", outsideSample), os.Chtimes("in", past, time.Now())) }, changed, changed},
		{"an edit with the old time", func() error { return write("in", len(content)-2) }, changed, changed},
		{"a hidden edit with the old time", func() error { return write("in", outsideSample) }, changed, unsure},
		{"an edit and a chmod", func() error { return errors.Join(write("in", 0), os.Chmod("in", 0o400)) }, changed, changed},
		{"mv", func() error { return errors.Join(write("new", outsideSample), os.Rename("new", "in")) }, changed, changed},
		{"mv of a copy", func() error { return errors.Join(write("new", -1), os.Rename("new", "in")) }, same, changed},
		{"a new target", func() error {
			return errors.Join(write("new", outsideSample), os.Remove("link"), os.Symlink("new", "link"))
		}, changed, changed},
	} {
		for sumSize, want := range map[int64]string{int64(len(content)): c.small, 2 * sumPiece: c.large} {
			t.Chdir(t.TempDir())
			r := newReader(Options{})
			r.SumSize = sumSize
			err := errors.Join(write("in", -1), os.Symlink("in", "link"))
			file, probeErr := r.Probe("link")
			time.Sleep(15 * time.Millisecond) // The clock that stamps files is coarse.
			if err = errors.Join(err, probeErr, c.do()); err != nil {
				t.Fatal(err)
			}
			sure, err := r.Recheck(file)
			got := map[bool]string{true: same, false: unsure}[sure]
			if errors.Is(err, errReplaced) || errors.Is(err, errRewritten) {
				got = changed
			}
			if got != want || got != changed && err != nil {
				t.Errorf("%s, with sums of %d bytes: got %s, %v; want %s", c.what, sumSize, got, err, want)
			}
			file.Stamp.Host += "-login"
			if err := r.CheckUnchanged(file); err != nil {
				t.Errorf("%s, seen from another host: %v", c.what, err)
			}
		}
	}
}
