package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

func TestOnlyALongSilenceIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newConsole(Env{}, 1)
		c.watchers = map[*watcher]bool{}
		busy, idle := c.watch(task.Spec{Number: 0}), c.watch(task.Spec{Number: 1})
		after := func(d time.Duration, want string) {
			t.Helper()
			time.Sleep(d)
			busy.live().Active()
			if got, _ := c.longestSilence(); got != want {
				t.Errorf("named %q, want %q", got, want)
			}
		}
		after(longSilence/2, "")
		after(longSilence, "map 2")
		idle.end(true)
		after(longSilence, "")
	})
}
