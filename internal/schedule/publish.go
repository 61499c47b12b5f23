package schedule

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/mrstream/mrstream/internal/commit"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

const skippedName = "_skipped"

// partName pads all numbers of an output alike, so that parts sort by name.
func partName(number, parts int) string {
	return fmt.Sprintf("part-%0*d", max(5, len(strconv.Itoa(parts-1))), number)
}

// publish makes the output of the last step's results.
func (r *run) publish(results []*task.Result) error {
	if r.Target.Path == "" {
		for _, bad := range r.bad {
			r.console.warnf("skipped %s: %s", bad.Place, text.Excerpt(bytes.TrimSuffix(bad.Content, []byte("\n"))))
		}
		return nil
	}
	files := r.outputFiles(results)
	if len(r.bad) > 0 {
		list := commit.File{Path: filepath.Join(r.work.Parts, skippedName), Name: skippedName}
		if err := r.env.Store.WriteFile(list.Path, r.skippedList()); err != nil {
			return err
		}
		files = append(files, list)
		r.console.warnf("skipped %s, listed in %s", text.Count(len(r.bad), "bad record"), store.Join(r.Target.Path, skippedName))
	}
	staged, err := r.commit.Stage(files)
	if err == nil {
		err = r.ledger.add(entry{Staged: staged, Print: fingerprint{Input: r.ledger.jobPrint}})
	}
	if err == nil {
		err = context.Cause(r.ctx) // The last moment at which an interrupt still counts.
	}
	if err != nil {
		return err
	}
	return r.commit.Publish()
}

func (r *run) outputFiles(results []*task.Result) (files []commit.File) {
	suffix := r.Steps[len(r.Steps)-1].Output.Suffix()
	for i, result := range results {
		for _, file := range result.Files {
			if file.Name == "" {
				files = append(files, commit.File{Path: file.Path, Name: filepath.Join(file.Folder, partName(i, len(results))+suffix)})
			}
		}
	}
	for _, step := range r.Steps {
		for _, reduce := range []bool{false, true} {
			for _, result := range r.ledger.results(step.Number, reduce) {
				for _, file := range result.Files {
					if file.Name != "" {
						files = append(files, commit.File{Path: file.Path, Name: file.Name})
					}
				}
			}
		}
	}
	return files
}

// skippedList has a line for each record: its place, a tab, and its start.
func (r *run) skippedList() []byte {
	var list bytes.Buffer
	for _, bad := range r.bad {
		content := bytes.TrimSuffix(bad.Content, []byte("\n"))
		fmt.Fprintf(&list, "%s\t%s\n", text.Printable(bad.Place.String()), text.Printable(string(content)))
	}
	return list.Bytes()
}
