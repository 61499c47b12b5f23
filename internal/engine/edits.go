package engine

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/task/deps"
	"github.com/mrstream/mrstream/internal/task/stage"
	"github.com/mrstream/mrstream/internal/text"
)

// edits are what has become of a program's files since the job began.
type edits struct {
	changed []string
	// absent has the names that are still no file's.
	absent []string
}

// editedScripts looks at the files of a program, and warns once of each that tasks may have used
// different versions of. A shipped file is not among them, since tasks use its copy.
func (r *run) editedScripts(key programKey) (found edits) {
	for _, snapshot := range r.programs[key].scripts {
		if r.resumable() {
			found.absent = append(found.absent, snapshot.StillAbsent()...)
		}
		for _, change := range snapshot.Changed() {
			if r.isShipped(change.Name) {
				continue
			}
			found.changed = append(found.changed, change.Name)
			if change.Mixed {
				r.warnOfFile(change.Name, "changed while the job was running, so tasks may have used different versions of it; --resume will not reuse the work done since, nor will --cache")
			}
		}
	}
	return found
}

func (r *run) isShipped(name string) bool {
	return !r.sharesDisk() && !filepath.IsAbs(name) || slices.ContainsFunc(r.Ship, func(item stage.Item) bool {
		return strings.HasPrefix(filepath.Clean(name)+"/", filepath.Clean(item.Name)+"/")
	})
}

func (r *run) warnOfFile(name, what string) {
	if _, told := r.toldEdits.LoadOrStore(name, true); !told {
		r.console.warnf("%s %s", text.Printable(name), what)
	}
}

// withEdits returns a fingerprint that no version of the changed files will match.
func withEdits(fingerprint ledger.Fingerprint, found edits) ledger.Fingerprint {
	if len(found.changed) > 0 {
		fingerprint.Scripts = maps.Clone(fingerprint.Scripts)
	}
	for _, name := range found.changed {
		fingerprint.Scripts[name] = "edited while the job ran"
	}
	fingerprint.Absent = found.absent
	return fingerprint
}

// appeared says which file the program has now that kept work was done without, or returns "".
func (p *program) appeared(was ledger.Fingerprint) string {
	for _, name := range was.Absent {
		if !slices.ContainsFunc(p.scripts, func(now deps.Snapshot) bool { return slices.Contains(now.Absent(), name) }) {
			return name + " has appeared"
		}
	}
	return ""
}

// watchFiles runs a phase, and warns if its tasks have shared a scratch file. In task folders
// each seems to have its own, but a name that the caller's folder has is a link.
func (s *stepRun) watchFiles(phase ledger.Phase, execute func() error) error {
	r := s.run
	var snapshots []deps.Snapshot
	for key, program := range r.programs {
		if key.Phase == phase {
			snapshots = append(snapshots, program.scripts...)
		}
	}
	for _, snapshot := range snapshots {
		snapshot.Begin()
	}
	err := execute()
	if s.step.Scripts.Dir == "" || !r.sharesDisk() || r.ledger.Count(phase) < 2 {
		return err
	}
	var overwritten []string
	for _, snapshot := range snapshots {
		overwritten = append(overwritten, snapshot.Overwritten()...)
	}
	slices.Sort(overwritten)
	for _, name := range slices.DeleteFunc(overwritten, r.isShipped) {
		r.warnOfFile(name, "in the current folder was written by tasks that all share it through a link, so they may have mixed up their data; give a scratch file a name that this folder doesn't have")
	}
	return err
}
