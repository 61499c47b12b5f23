package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/ranged"
)

const (
	// writerMemory covers a backlog and a connection.
	writerMemory = heldBytes + 64<<10
	// maxSendings is how many DataNodes may fail one file.
	maxSendings = 5

	unfinishedPrefix = "._mrstream-writing-"
)

func isUnfinished(base string) bool { return strings.HasPrefix(base, unfinishedPrefix) }

// A writer sends a file to a DataNode under a hidden name, and renames it at Commit. That DataNode
// gets round any other that fails. In case it fails itself, the writer keeps a backlog, to send
// the file to another.
type writer struct {
	store.NoHints
	file
	ctx context.Context
	url string
	how params
	err error

	backlog backlog
	// furthest is the hidden path to which the most has been sent.
	furthest string

	sending *sending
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

// Write sends nothing of a small file, which waits for Commit.
func (w *writer) Write(p []byte) (int, error) {
	if w.err == nil && w.backlog.hold(p) {
		return len(p), nil
	}
	if w.err == nil {
		w.err = pathError("write", w.url, w.persist(func() error { return w.sending.write(bytes.NewReader(p)) }))
	}
	if w.err != nil {
		return 0, w.err
	}
	w.backlog.add(p)
	return len(p), nil
}

// persist does a step of the sending. After a DataNode's failure it starts again with another, up to that step.
func (w *writer) persist(step func() error) error {
	for {
		var err error
		if w.sending == nil {
			if err := w.begin(); err != nil {
				return err
			}
			err = w.catchUp()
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
		case w.backlog.err != nil:
			return fmt.Errorf("the DataNode %s failed (%w), and the file cannot be sent again, since no copy could be kept (%w); set TMPDIR to a folder with room",
				host, err, w.backlog.err)
		case len(w.hidden) == maxSendings:
			return fmt.Errorf("%d tries at DataNodes have failed, the last at %s: %w", maxSendings, host, err)
		}
		if err := pause(w.ctx, len(w.hidden)); err != nil {
			return err
		}
	}
}

// catchUp sends the current DataNode all that has been written so far.
func (w *writer) catchUp() error {
	earlier := &download{file: file{w.cluster, w.furthest}, ctx: w.ctx, unclosed: true}
	stored := ranged.New(func(from, to int64, use func(ranged.Range) error) error {
		err := earlier.fetchRange(from, to, use)
		if err == nil && from >= earlier.pinned.Length {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return lastingError{fmt.Errorf("a DataNode failed, and what was sent to it cannot be read back: %w", err)}
		}
		return nil
	})
	defer stored.Close()
	err := w.sending.write(w.backlog.replay(stored))
	if err == nil {
		w.furthest = w.hidden[len(w.hidden)-1]
	}
	return err
}

// begin takes a new name each time, since a dead DataNode keeps its lease on the last.
func (w *writer) begin() (err error) {
	hidden := file{w.cluster, path.Join(path.Dir(w.path), unfinishedPrefix+strings.ToLower(rand.Text()[:16]))}
	if w.sending, err = hidden.beginSending(w.ctx, w.how); err == nil {
		w.hidden = append(w.hidden, hidden.path)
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
	if err == nil && s.Length != w.backlog.size {
		err = fmt.Errorf("HDFS has %d of its %d bytes", s.Length, w.backlog.size)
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
	w.backlog.close()
	w.backlog.held, w.hidden, w.err = nil, nil, cmp.Or(w.err, fs.ErrClosed)
}
