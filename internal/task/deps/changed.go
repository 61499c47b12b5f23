package deps

import (
	"sync"

	"golang.org/x/sys/unix"
)

// A script is a file that is run as code.
type script struct {
	name, path, digest string
	// touched is set if the command itself runs chmod or the like on it.
	touched bool

	mu     sync.Mutex
	stat   unix.Stat_t
	edited bool
}

func (s *script) changed() bool {
	var now unix.Stat_t
	s.mu.Lock()
	defer s.mu.Unlock()
	if unix.Stat(s.path, &now) != nil {
		return true
	}
	was := s.stat
	s.stat = now
	switch {
	case s.edited:
	case now.Ino != was.Ino || now.Size != was.Size || now.Mtim != was.Mtim:
		s.edited = true
	case now.Ctim != was.Ctim:
		// Only the ctime shows an edit that was undone with cp -p or mv. But a new mode, owner
		// or link moves it too.
		explained := s.touched || now.Mode != was.Mode || now.Uid != was.Uid || now.Gid != was.Gid || now.Nlink != was.Nlink
		s.edited = !explained || !s.sameContent()
	}
	return s.edited
}

func (s *script) sameContent() bool {
	info, ok := statFile(s.path)
	return ok && (s.digest == sizeAndTime(info) || s.digest == Digest(s.path))
}
