package pipes

import (
	"errors"
	"io"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A pacedEnd moves data in large batches, however the command moves it. Most scripts read
// and write 4 KiB at a time, and being woken for each piece costs more than copying it. So an
// end that finds its pipe empty, or full, naps for about as long as the command takes over
// half a pipe. It keeps out of Go's poller, which would be woken for each piece all the same.
// Our own buffers are copied and not lent with vmsplice: a command that splices its input
// onward would see them reused.
type pacedEnd struct {
	pipe, alarm *os.File // the alarm cuts a wait short when the deadline is set
	fd, alarmFD int
	capacity    int
	deadline    atomic.Pointer[time.Time]

	blocked bool // the pipe was last seen empty, or full
	moved   int  // bytes since the last wait
	nap     time.Duration
	yielded time.Time
}

const (
	// A command that moves less than trickle bytes for each wait is worth a nap.
	trickle     = 32 << 10
	shortestNap = 100 * time.Microsecond
	longestNap  = 5 * time.Millisecond
	// After 10 ms without a yield, the runtime takes the processor of a goroutine that is in a
	// system call. It then checks on all others every 20 µs, which undoes the saving.
	yieldEvery = 5 * time.Millisecond
)

// pacedEnds counts those that are open. Each holds a thread while it waits, so their number
// is limited: that many more commands than processors must be idle most of the time.
var pacedEnds atomic.Int64

// newEnd returns our end of a new pipe, and the command's.
func newEnd(size int, weRead bool) (end, *os.File, error) {
	if pacedEnds.Load() >= 4*int64(runtime.GOMAXPROCS(0)) {
		return newPlainEnd(size, weRead)
	}
	alarm, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, nil, os.NewSyscallError("eventfd", err)
	}
	e := &pacedEnd{alarm: os.NewFile(uintptr(alarm), "alarm"), alarmFD: alarm}
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		e.alarm.Close()
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	ours, theirs := fds[0], fds[1]
	if !weRead {
		ours, theirs = theirs, ours
	}
	// A descriptor that is still blocking does not join the poller.
	e.pipe, e.fd = os.NewFile(uintptr(ours), "pipe"), ours
	_ = unix.SetNonblock(ours, true) // Neither call can fail on a pipe.
	resizePipe(ours, size)
	e.capacity, _ = unix.FcntlInt(uintptr(ours), unix.F_GETPIPE_SZ, 0)
	pacedEnds.Add(1)
	return e, os.NewFile(uintptr(theirs), "pipe"), nil
}

func (e *pacedEnd) Read(p []byte) (int, error) {
	n, err := e.move(unix.Read, p, unix.POLLIN)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (e *pacedEnd) writeSome(p []byte) (int, error) { return e.move(unix.Write, p, unix.POLLOUT) }

// lendSome saves the pipe a page to allocate, clear and fill for each that it is lent.
func (e *pacedEnd) lendSome(p []byte, file *os.File, offset int64) (int, error) {
	return e.move(func(fd int, p []byte) (int, error) {
		var n int64
		var err error
		control(file, func(from int) { n, err = unix.Splice(from, &offset, fd, nil, len(p), unix.SPLICE_F_NONBLOCK) })
		if n > 0 || errors.Is(err, unix.EAGAIN) {
			return int(n), err
		}
		return unix.Write(fd, p) // Not every file system lends.
	}, p, unix.POLLOUT)
}

func (e *pacedEnd) move(call func(fd int, p []byte) (int, error), p []byte, ready int16) (int, error) {
	for {
		if e.blocked {
			e.wait(ready)
		}
		if deadline := e.deadline.Load(); deadline != nil && time.Until(*deadline) <= 0 {
			return 0, os.ErrDeadlineExceeded
		}
		n, err := call(e.fd, p)
		if e.blocked = n < len(p); err == nil {
			e.moved += n
			return n, nil
		}
		if !errors.Is(err, unix.EAGAIN) {
			return 0, os.NewSyscallError("pipe", err)
		}
	}
}

// wait naps if the command has moved anything since the last wait, and otherwise waits until
// the pipe is ready. Both end early if the command closes the pipe.
func (e *pacedEnd) wait(ready int16) {
	if time.Since(e.yielded) > yieldEvery {
		runtime.Gosched()
		e.yielded = time.Now()
	}
	watched := []unix.PollFd{{Fd: int32(e.fd), Events: ready}, {Fd: int32(e.alarmFD), Events: unix.POLLIN}}
	var timeout *unix.Timespec
	e.nap = nextNap(e.nap, e.moved, e.capacity)
	if deadline := e.deadline.Load(); deadline != nil {
		watched, timeout = watched[:1], new(unix.NsecToTimespec(max(time.Until(*deadline).Nanoseconds(), 0)))
	} else if e.moved > 0 && e.nap > 0 {
		watched[0].Events, timeout = 0, new(unix.NsecToTimespec(e.nap.Nanoseconds()))
	}
	e.moved = 0
	_, _ = unix.Ppoll(watched, timeout, nil) // However it ends, the caller tries again.
}

// nextNap grows slowly and shrinks fast, since a nap that is too long stalls the command.
func nextNap(nap time.Duration, moved, capacity int) time.Duration {
	switch {
	case moved == 0 || nap == 0 && moved >= trickle:
		return nap
	case moved < capacity/4:
		return min(max(nap*3/2, shortestNap), longestNap)
	case moved < capacity*3/5:
		return nap
	case nap < 2*shortestNap:
		return 0
	}
	return nap / 2
}

func (e *pacedEnd) SetDeadline(t time.Time) error {
	e.deadline.Store(&t)
	_, err := e.alarm.Write([]byte{1, 0, 0, 0, 0, 0, 0, 0}) // Any count but 0 rings it.
	return err
}

func (e *pacedEnd) Close() error {
	if e.alarm.Close() == nil {
		pacedEnds.Add(-1)
	}
	return e.pipe.Close()
}
