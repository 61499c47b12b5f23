package engine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

const skippedName = "_skipped"

// partName pads all numbers of an output alike, so that parts sort by name.
func partName(number, parts int) string {
	return fmt.Sprintf("part-%0*d", max(5, len(strconv.Itoa(parts-1))), number)
}

// publish makes the output of the last step's results.
func (r *run) publish() error {
	r.warnOfBrokenRecords()
	if !r.Target.IsFolder() {
		for _, bad := range r.summary.BadFiles {
			r.console.warnf("%s", bad)
		}
		for _, bad := range r.skipped {
			r.console.warnf("skipped %s: %s", bad.Place, text.Excerpt(bytes.TrimSuffix(bad.Content, []byte("\n"))))
		}
	}
	if r.Target.Path == "" {
		return nil
	}
	files, err := r.outputFiles()
	if err == nil {
		err = r.fetch(files)
	}
	if err != nil {
		return err
	}
	if skipped := r.summary.DescribeSkipped(); skipped != "" && r.Target.IsFolder() {
		list := commit.File{Path: filepath.Join(r.work.Parts, skippedName), Name: skippedName}
		if err := r.env.Store.WriteFile(list.Path, r.skippedList()); err != nil {
			return err
		}
		files = append(files, list)
		r.console.warnf("skipped %s, listed in %s", skipped, stores.Join(r.Target.Path, skippedName))
	}
	staged, err := r.commit.Stage(files)
	if err == nil {
		err = r.record(ledger.Entry{Staged: staged, Fingerprint: ledger.Fingerprint{Input: r.digestJob()}})
	}
	if err == nil {
		err = context.Cause(r.ctx) // The last moment at which an interrupt still counts.
	}
	if err != nil {
		return err
	}
	return r.commit.Publish()
}

// warnOfBrokenRecords tells if single lines were skipped in a file whose records have several.
func (r *run) warnOfBrokenRecords() {
	for _, bad := range r.skipped {
		if file := bad.Place.Split.File; file.Layout.KeepsRecords() {
			advice := file.Layout.Advice()
			r.console.warnf("%s is %s, and only single lines of it were skipped; to skip whole records, add %s", file.Name, advice.What, advice.Flag)
			return
		}
	}
}

// outputFiles lists the last step's parts, and then the side files of all steps.
func (r *run) outputFiles() ([]commit.File, error) {
	if r.Target.IsFile {
		joined, err := r.joinBlocks()
		return []commit.File{{Path: joined}}, err
	}
	files, err := r.parts()
	for _, step := range r.steps {
		err = cmp.Or(err, step.eachEntry(func(e *ledger.Entry) {
			for _, file := range e.Result.Files {
				if !file.IsPart() {
					files = append(files, commit.File{Path: file.Path, Name: file.Name})
				}
			}
		}))
	}
	return files, err
}

// parts lists those of an output folder.
func (r *run) parts() ([]commit.File, error) {
	if r.hasWritePhase() {
		return r.sizedParts()
	}
	last := r.lastStep()
	files, suffix := make([]commit.File, 0, last.files.Load()), last.step.Output.Suffix()
	err := last.eachPart(func(name string, part task.File) {
		if r.Input.Naming != nil { // Each input has had one task in each step, which has made one part.
			files = append(files, commit.File{Path: part.Path, Name: r.steps[0].sources[len(files)].Name})
			return
		}
		files = append(files, commit.File{Path: part.Path, Name: filepath.Join(part.Folder, name+suffix)})
	})
	return files, err
}

// skippedList has a line for each file, with its name, a tab and its fault, and then one for
// each record, with its place, a tab and its start.
func (r *run) skippedList() []byte {
	var list bytes.Buffer
	for _, bad := range r.summary.BadFiles {
		fmt.Fprintf(&list, "%s\t%s\n", text.Printable(bad.Name), text.Printable(bad.Reason))
	}
	for _, bad := range r.skipped {
		content := bytes.TrimSuffix(bad.Content, []byte("\n"))
		fmt.Fprintf(&list, "%s\t%s\n", text.Printable(bad.Place.String()), text.Printable(string(content)))
	}
	return list.Bytes()
}
