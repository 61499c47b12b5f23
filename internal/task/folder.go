package task

import (
	"fmt"
	"path/filepath"

	"github.com/mrstream/mrstream/internal/task/stage"
)

// enterFolder returns the working folder for a script, or "" for the caller's. The
// attempt's first script takes it, and the others share it. A call of leaveFolder must follow.
func (a *attempt) enterFolder() (string, error) {
	if a.Step.Scripts.Dir == "" {
		return "", nil
	}
	s := &a.scripts
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder == "" {
		if a.shipped == nil {
			a.shipped = stage.NewCopy(a.Step.Scripts.Dir)
		}
		folder := filepath.Join(a.Parts, a.Name()+".task")
		if err := a.shipped.Lend(a.ctx, folder); err != nil {
			return "", fmt.Errorf("cannot make the task's folder: %w", err)
		}
		s.folder = folder
	}
	s.running++
	return s.folder, nil
}

// leaveFolder gives each trial of a bisection a clean folder, as if it were a task by itself.
func (a *attempt) leaveFolder() {
	s := &a.scripts
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	if s.running == 0 && !s.keepsFolder {
		a.cleanFolder()
	}
}

func (a *attempt) cleanFolder() {
	if a.scripts.folder != "" {
		a.shipped.Clean()
		a.scripts.folder = ""
	}
}
