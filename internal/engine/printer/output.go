package printer

import (
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/mrstream/mrstream/internal/store/stores"
)

// A Place is one task's place in the order. The printer's lock guards it.
type Place struct {
	printer *Printer
	source  int
	// output is the one to print, once that is known.
	output   *Output
	finished bool
	backlog  int64
}

// An Output takes what one attempt prints. It ends with one call of Commit or Discard.
type Output struct {
	place  *Place
	path   string
	stdout io.Writer

	mu     sync.Mutex
	direct bool
	file   *stores.Writer
	onDisk int64
}

// NewOutput returns the output of an attempt at the task that has this place.
func (place *Place) NewOutput() *Output {
	p, o := place.printer, &Output{place: place, stdout: stdout{place.printer}}
	if p.Filter != nil {
		o.stdout = p.Filter(place.source, o.stdout)
	}
	p.update(func() {
		p.files++
		o.path = filepath.Join(p.Folder, fmt.Sprintf("held-%d.out", p.files))
		if !p.HoldBack {
			place.output = o
		}
	})
	return o
}

func (o *Output) Write(data []byte) (n int, err error) {
	p := o.place.printer
	if err := p.awaitReader(); err != nil {
		return 0, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.direct {
		return o.stdout.Write(data)
	}
	if o.file == nil {
		o.file, err = p.Store.Create(o.path)
		if err != nil {
			return 0, err
		}
	}
	o.count(int64(len(data)))
	return o.file.Write(data)
}

// Commit makes this the output of its task.
func (o *Output) Commit() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.closeFile(); err != nil {
		return err
	}
	place := o.place
	place.printer.update(func() {
		if place.output == nil {
			place.output = o
		}
		place.finished, place.backlog = true, o.onDisk+placeCost
		place.printer.backlog += place.backlog
	})
	return nil
}

// Discard drops what has not been printed.
func (o *Output) Discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	// What cannot be removed now goes with the work folder.
	_ = o.closeFile()
	_ = o.removeFile()
}

// goDirect prints what is on disk, and lets the attempt write through from then on.
func (o *Output) goDirect() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.place.printer
	err := o.closeFile()
	if err == nil && o.onDisk > 0 {
		err = p.Store.CopyTo(o.stdout, o.path)
	}
	if err == nil {
		err = o.removeFile()
	}
	if err != nil {
		p.Fail(err) // Before the attempt can write past the gap.
	}
	o.direct = true
	return err
}

func (o *Output) count(bytes int64) {
	o.onDisk += bytes
	p := o.place.printer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onDisk += bytes
}

func (o *Output) closeFile() error {
	file := o.file
	if file == nil {
		return nil
	}
	o.file = nil
	return file.Close()
}

func (o *Output) removeFile() error {
	if o.onDisk == 0 {
		return nil
	}
	o.count(-o.onDisk)
	return o.place.printer.Store.Remove(o.path)
}
