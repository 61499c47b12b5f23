package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/engine"
)

func TestProgressIsNotCompleteBeforeTheTasksAre(t *testing.T) {
	p := engine.Progress{Bytes: 700, BytesTotal: 700, TasksTotal: 1, Elapsed: 7 * time.Second, Silent: "map 1", SilentFor: 6500 * time.Millisecond}
	if got, want := strings.Join(figures(p), ", "), "99%, map 1 silent for 6s, 100 B/s, 0/1 tasks, 7s elapsed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	p.Tasks = 1
	if got := figures(p)[0]; got != "100%" {
		t.Errorf("at the end: %s", got)
	}
}
