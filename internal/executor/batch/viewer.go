package batch

import (
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

// A viewer shows a request's updates to whoever watches its attempt. A resubmitted task has
// several executions, whose updates may overlap.
type viewer struct {
	folder  folder
	request *request
	live    task.Live

	executions map[string]*execution // by launch
	bytes      int64
	status     string
}

// An execution is what has been shown of one.
type execution struct{ serial, lines int }

// read shows the updates that are new, and removes them so that listings stay short.
func (v *viewer) read(names []updateName) {
	for _, name := range names {
		shown := v.executions[name.launch]
		if shown != nil && name.serial <= shown.serial {
			continue
		}
		path := v.folder.updatePath(v.request.Number, name)
		var next update
		if v.folder.read(path, &next) != nil {
			return // The next listing has it again, if it is there.
		}
		_ = v.folder.store.Remove(path) // It goes with the phase's folder otherwise.
		if shown == nil {
			v.began(next)
		}
		v.executions[name.launch] = &execution{name.serial, next.Lines}
		v.showProgress(next.Bytes, next.Status)
		for _, line := range next.Stderr {
			if v.live.Stderr != nil {
				v.live.Stderr(line)
			}
		}
	}
}

func (v *viewer) began(first update) {
	v.request.runsOn.Store(&first.Node)
	if v.live.Began != nil {
		v.live.Began(time.Now().Add(-first.Age))
	}
}

// showProgress shows the progress of whichever execution spoke last.
func (v *viewer) showProgress(bytes int64, status string) {
	if v.live.Progress != nil {
		v.live.Progress(bytes - v.bytes)
	}
	if v.live.Status != nil && status != v.status {
		v.live.Status(status)
	}
	v.bytes, v.status = bytes, status
}

// linesShown returns how much of an execution's log its updates have covered.
func (v *viewer) linesShown(launch string) int {
	if shown := v.executions[launch]; shown != nil {
		return shown.lines
	}
	return 0
}
