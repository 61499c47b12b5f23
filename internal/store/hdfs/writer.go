package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/text"
)

const (
	// A file of up to heldBytes is sent at Commit.
	heldBytes = 256 << 10
	// writerMemory also covers the connection.
	writerMemory = heldBytes + 64<<10
	// maxSendings is how many DataNodes may fail one file.
	maxSendings = 5

	unfinishedPrefix = "._mrstream-writing-"
)

// maxCopy bounds a writer's temporary file. It is a variable for tests' sake.
var maxCopy int64 = 1 << 30

func isUnfinished(base string) bool { return strings.HasPrefix(base, unfinishedPrefix) }

// A writer sends a file to a DataNode under a hidden name, and renames it at Commit. That DataNode
// gets round any other that fails. In case it fails itself, the writer keeps a copy to send to another.
type writer struct {
	store.NoHints
	file
	ctx context.Context
	url string
	how params
	err error

	size int64
	// The copy is held, followed by spool. It is complete while kept equals size.
	held  []byte
	spool *os.File
	kept  int64

	sending  *sending
	sendings int
	// hidden lists the paths that have been written to. The last is the current one.
	hidden []string
}

// Create makes no request. The writer needs a Commit or an Abort.
func (s files) Create(ctx context.Context, url string) (store.Writer, error) {
	f, err := find(url)
	if err != nil {
		return nil, pathError("create", url, err)
	}
	return &writer{file: f, ctx: ctx, url: url, how: creation(s.settingsFor(f))}, nil
}

func (w *writer) Write(p []byte) (int, error) {
	if w.err == nil && w.sending == nil && len(w.held)+len(p) <= heldBytes {
		w.hold(p)
		return len(p), nil
	}
	if w.err == nil {
		w.err = pathError("write", w.url, w.persist(func() error { return w.sending.write(bytes.NewReader(p)) }))
	}
	if w.err != nil {
		return 0, w.err
	}
	w.keep(p)
	return len(p), nil
}

func (w *writer) hold(p []byte) {
	if need := len(w.held) + len(p); need > cap(w.held) {
		w.held = append(make([]byte, 0, min(2*need, heldBytes)), w.held...)
	}
	w.held = append(w.held, p...)
	w.size, w.kept = int64(len(w.held)), int64(len(w.held))
}

// keep gives the copy up where it cannot be kept, since only a failure would need it.
func (w *writer) keep(p []byte) {
	isComplete := w.kept == w.size
	w.size += int64(len(p))
	if isComplete && w.spool == nil {
		if spool, err := os.CreateTemp("", "mrstream-upload-"); err == nil {
			w.spool, _ = spool, os.Remove(spool.Name())
		}
	}
	if isComplete && w.spool != nil && w.size <= maxCopy {
		n, _ := w.spool.Write(p)
		w.kept += int64(n)
	}
	if w.kept != w.size {
		w.dropSpool()
	}
}

func (w *writer) dropSpool() {
	if w.spool != nil {
		w.spool.Close()
		w.spool = nil
	}
}

// persist does a step of the sending. After a DataNode's failure it starts again with another, up to that step.
func (w *writer) persist(step func() error) error {
	for {
		var err error
		if w.sending == nil {
			if err := w.begin(); err != nil {
				return err
			}
			err = w.sending.write(w.copy())
		}
		if err == nil {
			err = step()
		}
		if !isDataNodesFault(err) || w.ctx.Err() != nil {
			return err
		}
		host := w.sending.host
		w.sending.cancel(nil)
		w.sending = nil
		w.failed.Store(host, time.Now())
		switch {
		case w.kept != w.size:
			return fmt.Errorf("the DataNode %s failed (%w), and the file cannot be sent again, since it is over %s or %s had no room for a copy",
				host, err, text.Size(maxCopy), os.TempDir())
		case w.sendings == maxSendings:
			return fmt.Errorf("%d tries at DataNodes have failed, the last at %s: %w", maxSendings, host, err)
		}
		if err := pause(w.ctx, w.sendings); err != nil {
			return err
		}
	}
}

func (w *writer) copy() io.Reader {
	if w.spool == nil {
		return bytes.NewReader(w.held)
	}
	return io.MultiReader(bytes.NewReader(w.held), io.NewSectionReader(w.spool, 0, w.kept-int64(len(w.held))))
}

// begin takes a new name each time, since a dead DataNode keeps its lease on the last.
func (w *writer) begin() (err error) {
	hidden := file{w.cluster, path.Join(path.Dir(w.path), unfinishedPrefix+strings.ToLower(rand.Text()[:16]))}
	if w.sending, err = hidden.beginSending(w.ctx, w.how); err == nil {
		w.hidden = append(w.hidden, hidden.path)
		w.sendings++
	}
	return err
}

// Commit checks the length, since a DataNode takes a broken connection for the end of the file.
func (w *writer) Commit() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	err := w.persist(func() error { return w.sending.finish() })
	if err != nil {
		return pathError("write", w.url, err)
	}
	last := len(w.hidden) - 1
	written := file{w.cluster, w.hidden[last]}
	s, err := written.status(w.ctx)
	if err == nil && s.Length != w.size {
		err = fmt.Errorf("HDFS has %d of its %d bytes", s.Length, w.size)
	}
	if err == nil {
		err = written.rename(w.ctx, w.path, "OVERWRITE")
	}
	if err == nil {
		w.hidden = w.hidden[:last]
	}
	return pathError("write", w.url, err)
}

// Abort lets the DataNode finish, which could otherwise make the file after it has been removed.
func (w *writer) Abort() {
	ctx, cancel := lingering(w.ctx)
	defer cancel()
	if w.sending != nil {
		impatience := time.AfterFunc(timing.grace, func() { w.sending.cancel(nil) })
		_ = w.sending.finish()
		impatience.Stop()
	}
	for _, hidden := range w.hidden {
		_ = file{w.cluster, hidden}.remove(ctx) // What is left is hidden, and goes with its folder.
	}
	w.dropSpool()
	w.held, w.hidden, w.err = nil, nil, cmp.Or(w.err, fs.ErrClosed)
}
