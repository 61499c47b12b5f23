package batch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

func TestARunningTaskIsSeenAndNoLineIsShownTwice(t *testing.T) {
	withFake(t, func(f *fake) {
		start, log := time.Now(), filepath.Join(f.TempDir(), "log")
		f.behave = func(e fakeElement) Status {
			time.Sleep(time.Minute) // In the queue.
			updates := newUpdater("n1")
			stop, live := updates.start(e.folder, 0, "-x", e.UpdatePause), updates.live()
			for i := range 2 {
				live.Stderr(fmt.Append(nil, "line ", i))
				live.Status(fmt.Sprint("status ", i))
				live.Progress(10)
				time.Sleep(time.Minute + time.Millisecond)
			}
			live.Progress(5)
			last := stop()
			_ = e.folder.store.WriteFile(log, []byte("line 0\nline 1\nlast line\n"))
			_ = e.folder.commit(0, "-x", &commitRecord{Launch: "-x", Bytes: last.Bytes, Status: last.Status, Result: task.Result{Log: log}})
			return Status{State: Gone}
		}
		var seen []string
		see := func(what any) { seen = append(seen, fmt.Sprintf("%v at %d", what, time.Since(start)/time.Minute)) }
		_, err := f.executor.Run(f.Context(), light(), task.Live{
			Began:  func(at time.Time) { see(at.Sub(start).Round(10 * time.Second)) },
			Stderr: func(line []byte) { see(string(line)) }, Status: func(text string) { see(text) }, Progress: func(more int64) { see(more) },
		})
		want := []string{"1m0s at 1", "10 at 1", "status 0 at 1", "line 0 at 1", "10 at 2", "status 1 at 2", "line 1 at 2", "last line at 3", "5 at 3"}
		if err != nil || !slices.Equal(seen, want) {
			f.Errorf("saw %q, with error %v", seen, err)
		}
		if left, _ := filepath.Glob(f.dir + "/*/done-0/update-*"); left != nil {
			f.Errorf("left %q", left)
		}
	})
}

func TestUpdatesCarryOnlyASampleOfAFlood(t *testing.T) {
	updates, line := newUpdater("n1"), []byte(strings.Repeat("x", 1<<20))
	for _, most := range []int{stderrBurst, stderrRefill} {
		for range 1000 {
			updates.live().Stderr(line)
		}
		got, _ := updates.take()
		if size := len(slices.Concat(got.Stderr...)); size == 0 || size > most+stderrLineWidth || got.Lines%1000 != 0 {
			t.Errorf("an update has %d bytes, and counts %d lines", size, got.Lines)
		}
	}
	if _, changed := updates.take(); changed {
		t.Error("a silent task would write an update")
	}
}
