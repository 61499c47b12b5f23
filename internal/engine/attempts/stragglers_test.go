package attempts

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

func TestWhichTasksGetASecondAttempt(t *testing.T) {
	const second = time.Second
	for name, c := range map[string]struct {
		off bool
		// Task 0 finishes after peer. The others are like slow, and are looked at after until.
		slow        task.Spec
		others      int
		peer, until time.Duration
		want        string
	}{
		"much slower":              {others: 1, peer: 10 * second, until: 26 * second, want: "1.0 1.1"},
		"a little slower":          {others: 1, peer: 10 * second, until: 24 * second, want: "1.0"},
		"not asked for":            {off: true, others: 1, peer: second, until: time.Hour, want: "1.0"},
		"very short tasks":         {others: 1, peer: time.Millisecond, until: 900 * time.Millisecond, want: "1.0"},
		"slower because larger":    {slow: task.Spec{Weight: 10_000}, others: 1, peer: second, until: 20 * second, want: "1.0"},
		"larger, and slow even so": {slow: task.Spec{Weight: 10_000}, others: 1, peer: second, until: 30 * second, want: "1.0 1.1"},
		"smaller":                  {slow: task.Spec{Weight: 1}, others: 1, peer: 10 * second, until: 24 * second, want: "1.0"},
		"still in a queue":         {slow: task.Spec{Job: "queued"}, others: 1, peer: second, until: time.Hour, want: "1.0"},
		"of another kind":          {slow: task.Spec{Kind: task.MergeRuns}, others: 1, peer: second, until: time.Hour, want: "1.0"},
		"the quick one is unusual": {others: 2, peer: second, until: time.Hour, want: "1.0 2.0"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				specs := make(chan task.Spec, 1+c.others)
				specs <- task.Spec{Weight: 1000}
				for c.slow.ID.Index < c.others {
					c.slow.ID.Index++
					specs <- c.slow
				}
				close(specs)
				r := startFrom(t, Loop{Slots: 9, Attempts: 1, Speculate: !c.off}, specs)
				time.Sleep(c.peer)
				r.finish("0.0", nil)
				time.Sleep(c.until - c.peer)
				r.expect(c.want)
				r.stop(nil)
				<-r.ended
			})
		})
	}
}

// The printer holds up the source while stdout waits for a straggler.
func TestASecondAttemptTakesTheSlotOfABlockedSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		specs := make(chan task.Spec)
		r := startFrom(t, Loop{Slots: 2, Attempts: 1, Speculate: true}, specs)
		specs <- task.Spec{ID: task.ID{Index: 0}}
		specs <- task.Spec{ID: task.ID{Index: 1}}
		r.finish("1.0", nil)
		time.Sleep(time.Minute)
		r.expect("0.0 0.1")
		specs <- task.Spec{ID: task.ID{Index: 2}}
		close(specs)
		r.expect("0.0 0.1")
		r.finish("0.1", nil)
		r.finish("2.0", nil)
		if err := r.wait("1.0 0.1 2.0", "+0.1 +1.0 +2.0 -0.0"); err != nil {
			t.Error(err)
		}
	})
}
