package pipes

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An end is our end of a command's stdin or stdout. One goroutine uses it, and may close it.
// Any other may set its deadline, once.
type end interface {
	io.ReadCloser
	// writeSome returns as soon as it has written anything, so that a slow reader's progress shows.
	writeSome(p []byte) (int, error)
	// lendSome is writeSome for bytes that also lie in a file, whose cached pages may serve.
	lendSome(p []byte, file *os.File, offset int64) (int, error)
	SetDeadline(time.Time) error
}

// A plainEnd waits in Go's poller.
type plainEnd struct{ *os.File }

// newPlainEnd returns our end of a new pipe, and the command's.
func newPlainEnd(size int, weRead bool) (end, *os.File, error) {
	ours, theirs, err := newPipe(size)
	if !weRead {
		ours, theirs = theirs, ours
	}
	return plainEnd{ours}, theirs, err
}

func (e plainEnd) writeSome(p []byte) (n int, err error) {
	raw, err := e.SyscallConn()
	if err != nil {
		return 0, err
	}
	waitErr := raw.Write(func(fd uintptr) bool {
		n, err = unix.Write(int(fd), p)
		return !errors.Is(err, unix.EAGAIN)
	})
	if waitErr != nil {
		return 0, waitErr
	}
	return max(n, 0), os.NewSyscallError("write", err)
}

func (e plainEnd) lendSome(p []byte, _ *os.File, _ int64) (int, error) { return e.writeSome(p) }

func newPipe(size int) (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err == nil {
		control(r, func(fd int) { resizePipe(fd, size) })
	}
	return r, w, err
}

// control reaches a file's descriptor without making it blocking, as File.Fd may.
func control(file *os.File, use func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) }) // Fails only once closed.
	}
}
