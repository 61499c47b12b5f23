package pipes

import (
	"sync/atomic"
)

// activity tells a command at work, or waiting for its caller, from one that is stuck.
type activity struct {
	events     atomic.Int64 // bytes moved on any of the pipes
	delivering atomic.Int32 // output is with the caller, and no more is taken meanwhile
	writing    atomic.Bool
	fed        atomic.Bool

	lastEvents int64
	lastUnread int
}

// seen reports whether, since the last call, the command moved bytes or waited for its caller.
func (a *activity) seen(unread int, running bool) bool {
	events := a.events.Load()
	moved := events != a.lastEvents || unread != a.lastUnread
	a.lastEvents, a.lastUnread = events, unread
	starved := running && unread == 0 && !a.fed.Load() && !a.writing.Load()
	return moved || starved || a.delivering.Load() > 0
}
