package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/task"
)

// A running job reads a FIFO that has its name, and a byte written there kills it. Unlike a process
// id, a FIFO whose job has died cannot come to mean another process.

// ErrKilled is the cause of a job's end after Kill.
var ErrKilled = errors.New("Job killed by mapred job -kill") //nolint:staticcheck // It is a sentence of the log.

// Register returns the id for a new job, and has Kill end it until release is called. With an
// error, the id can still be used.
func (h Home) Register(kill context.CancelCauseFunc) (id string, release func(), err error) {
	var path string
	_ = os.Mkdir(h.path("jobs"), 0o777) // Making the FIFO reports what matters.
	for number := time.Now().UnixMilli(); id == "" || errors.Is(err, fs.ErrExist); number++ {
		id = strconv.FormatInt(number, 10)
		path = h.path("jobs", task.JobName(id, 1))
		err = unix.Mkfifo(path, 0o600)
	}
	var fifo *os.File
	if err == nil {
		fifo, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		return id, func() {}, fmt.Errorf("mapred job -kill will not find this job, since %s cannot be made: %w", path, err)
	}
	go func() {
		if n, _ := fifo.Read(make([]byte, 1)); n > 0 {
			kill(ErrKilled)
		}
	}()

	return id, func() {
		_ = os.Remove(path) // One that is left names no job.
		fifo.Close()
	}, nil
}

var jobName = regexp.MustCompile(`^job_\d+_\d+$`)

// Kill ends a job that was started on this machine, and waits until its tasks have ended.
func (h Home) Kill(ctx context.Context, job string) error {
	if !jobName.MatchString(job) {
		return fmt.Errorf("JobId string : %s is not properly formed", job)
	}
	open := func() (*os.File, error) { return os.OpenFile(h.path("jobs", job), os.O_WRONLY|syscall.O_NONBLOCK, 0) }
	fifo, err := open()
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENXIO) { // Nothing reads it.
		return fmt.Errorf("Could not find job %s", job) //nolint:staticcheck // Hadoop's words.
	}
	if err != nil {
		return err
	}
	if _, err := fifo.Write([]byte{0}); err != nil && !errors.Is(err, syscall.EPIPE) {
		return errors.Join(err, fifo.Close())
	}
	for err == nil && ctx.Err() == nil {
		fifo.Close()
		time.Sleep(20 * time.Millisecond)
		fifo, err = open()
	}
	return context.Cause(ctx)
}
