package printer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/mrstream/mrstream/internal/store/stores"
)

func start(t *testing.T, options Options) (*Printer, <-chan error) {
	ctx, cancel := context.WithCancelCause(t.Context())
	options.Store, options.Folder, options.Fail = stores.Set{}, t.TempDir(), cancel
	p, ended := New(ctx, options), make(chan error, 1)
	go func() { ended <- p.Run() }()
	return p, ended
}

// only returns the place of a source that has one task.
func only(t *testing.T, p *Printer, source int) *Place {
	place, err := p.Enqueue(source)
	if err != nil {
		t.Error(err)
	}
	p.EndSource(source)
	return place
}

func commit(t *testing.T, o *Output) {
	if err := o.Commit(); err != nil {
		t.Error(err)
	}
}

func TestOrderIsThatOfTasksHoweverTheyRun(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var stdout, want bytes.Buffer
		const sources = 5
		holdBack := seed%2 == 0
		p, ended := start(t, Options{Stdout: &stdout, Sources: sources, Slots: 4, HoldBack: holdBack})
		var tasks sync.WaitGroup
		for source := range sources {
			for chunk := range random.IntN(4) {
				place, _ := p.Enqueue(source)
				line, lines := fmt.Sprintln(source, chunk), random.IntN(30)
				want.Write(bytes.Repeat([]byte(line), lines))
				tasks.Go(func() {
					output := place.NewOutput()
					if holdBack {
						loser := place.NewOutput()
						fmt.Fprint(loser, "never printed")
						defer loser.Discard()
					}
					for range lines {
						fmt.Fprint(output, line)
					}
					commit(t, output)
				})
			}
			p.EndSource(source)
		}
		tasks.Wait()
		err := <-ended
		if left, _ := os.ReadDir(p.Folder); err != nil || stdout.String() != want.String() || len(left) > 0 {
			t.Fatalf("seed %d: error %v, left %v, printed\n%s", seed, err, left, &stdout)
		}
	}
}

func TestTasksWaitForTheReaderButNotForASlowTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, stdout := io.Pipe()
		p, ended := start(t, Options{Stdout: stdout, Sources: 2, Slots: 2})
		first, second := only(t, p, 0).NewOutput(), only(t, p, 1).NewOutput()
		block := make([]byte, freeBytes)
		var written atomic.Int64
		write := func(o *Output, blocks int) {
			for range blocks {
				n, _ := o.Write(block)
				written.Add(int64(n))
			}
		}
		write(second, 2)
		go func() { write(first, 1); commit(t, first) }()
		synctest.Wait()
		go func() { write(second, 2); commit(t, second) }()
		synctest.Wait()
		if got := written.Load(); got != 2*freeBytes {
			t.Errorf("%d bytes are written while nobody reads", got)
		}
		if _, err := io.CopyN(io.Discard, reader, 5*freeBytes); errors.Join(err, <-ended) != nil {
			t.Error(err)
		}
	})
}

func TestBacklogOfFinishedTasksIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const most = backlogPerSlot / placeCost
		p, ended := start(t, Options{Stdout: io.Discard, Sources: 2 * most, Slots: 1})
		slow := only(t, p, 0).NewOutput()
		var finished atomic.Int64
		go func() {
			for source := 1; source < 2*most; source++ {
				commit(t, only(t, p, source).NewOutput())
				finished.Add(1)
			}
		}()
		synctest.Wait()
		if got := finished.Load(); got != most {
			t.Errorf("%d tasks got ahead, want %d", got, most)
		}
		commit(t, slow)
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func TestClosedStdoutEndsEveryWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, stdout := io.Pipe()
		reader.Close()
		p, ended := start(t, Options{Stdout: stdout, Sources: 2, Slots: 1})
		output := only(t, p, 0).NewOutput()
		synctest.Wait()
		_, writeErr := output.Write([]byte("a"))
		_, enqueueErr := p.Enqueue(1)
		for _, err := range []error{writeErr, enqueueErr, <-ended} {
			if _, ok := errors.AsType[*StdoutError](err); !ok {
				t.Errorf("error %v", err)
			}
		}
	})
}
