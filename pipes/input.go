package pipes

import (
	"errors"
	"os"
	"sync/atomic"
	"time"
)

// inputPipe is a command's stdin. The group keeps the pipe's other end open, so a
// write never meets a broken pipe: it waits until the command's fate is known.
type inputPipe struct {
	end       end
	activity  *activity
	endedWell atomic.Bool
	refused   bool
}

func (p *inputPipe) Write(data []byte) (int, error) {
	return p.send(len(data), func(done int) (int, error) { return p.end.writeSome(data[done:]) })
}

// Lend is Write for bytes that also lie in a file, at offset.
func (p *inputPipe) Lend(data []byte, file *os.File, offset int64) (int, error) {
	return p.send(len(data), func(done int) (int, error) { return p.end.lendSome(data[done:], file, offset+int64(done)) })
}

func (p *inputPipe) send(size int, sendRest func(done int) (int, error)) (int, error) {
	p.activity.writing.Store(true)
	defer p.activity.writing.Store(false)
	for done := 0; done < size; {
		n, err := sendRest(done)
		done += n
		p.activity.events.Add(1)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			p.refused = true
			if err = errEnded; p.endedWell.Load() {
				err = ErrInputClosed
			}
		}
		if err != nil {
			return done, err
		}
	}
	return size, nil
}

// stop fails the write in progress and all later ones.
func (p *inputPipe) stop(endedWell bool) {
	p.endedWell.Store(endedWell)
	_ = p.end.SetDeadline(time.Now()) // Fails only if the input is complete.
}
