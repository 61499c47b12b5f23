package s3

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
)

// uploadMemory is what an open Writer holds: the smallest part that S3 takes.
const uploadMemory = 5 << 20

// sizes is a variable for tests' sake.
var sizes = struct {
	// An upload has at most maxParts parts. So that it can pass a terabyte, those after
	// the first smallParts are of largePart bytes, and wait in a temporary file.
	smallParts, maxParts int
	largePart            int64
	// copyPart is the most that one request copies: well under S3's 5 GiB, and under a minute's work.
	copyPart int64
}{smallParts: 1000, maxParts: 10_000, largePart: 128 << 20, copyPart: 256 << 20}

// A Writer makes an object, which appears whole at Commit, or not at all.
type Writer struct {
	store.NoHints
	upload
	err    error
	buffer []byte
	spool  *os.File // takes the place of buffer
	held   int64
}

// Create makes no request. The writer needs a Commit or an Abort.
func (s Session) Create(url string) (*Writer, error) {
	buffer, err := memory.Alloc(uploadMemory)
	if err != nil {
		return nil, err
	}
	return &Writer{upload: upload{session: s, url: url}, buffer: buffer}, nil
}

func (w *Writer) Write(p []byte) (done int, _ error) {
	for done < len(p) && w.err == nil {
		var n int
		switch {
		case w.spool == nil && w.held < uploadMemory:
			n = copy(w.buffer[w.held:], p[done:])
		case w.spool != nil && w.held < sizes.largePart:
			n, w.err = w.spool.WriteAt(p[done:], w.held)
		default:
			w.err = w.flush()
		}
		done, w.held = done+n, w.held+int64(n)
	}
	return done, w.err
}

func (w *Writer) content() *io.SectionReader {
	if w.spool != nil {
		return io.NewSectionReader(w.spool, 0, w.held)
	}
	return section(w.buffer[:w.held])
}

// flush sends a part that is not the last.
func (w *Writer) flush() (err error) {
	if len(w.parts)+1 == sizes.maxParts {
		return fmt.Errorf("%s is too large for one object; give more --reducers", w.url)
	}
	if err := w.send(w.content()); err != nil {
		return err
	}
	if w.held = 0; len(w.parts) == sizes.smallParts {
		if w.spool, err = os.CreateTemp("", "mrstream-upload-"); err == nil {
			err = os.Remove(w.spool.Name())
		}
	}
	return err
}

// Abort closes the writer without making the object.
func (w *Writer) Abort() {
	w.err = cmp.Or(w.err, fs.ErrClosed)
	_ = w.Commit() // That same error.
}

// Commit completes the object. If a write failed or the session has ended, it aborts the upload.
func (w *Writer) Commit() error {
	err := w.err
	switch {
	case w.buffer == nil:
		return err
	case err != nil:
	case w.id == "":
		err = w.session.put(w.url, w.content(), putOptions{})
	default:
		if err = w.send(w.content()); err == nil {
			err = w.complete()
		}
	}
	if err != nil {
		w.abort()
	}
	if w.spool != nil {
		w.spool.Close()
	}
	memory.Free(w.buffer)
	w.buffer, w.err = nil, cmp.Or(err, fs.ErrClosed)
	return err
}
