package engine

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/system/interrupt"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

func (r *run) writes() ledger.Phase { return ledger.Phase{Step: len(r.steps), Write: true} }

// planWriting has the last step write drafts, if the output is one file or parts of a given size.
func (r *run) planWriting(sources []plan.Source) {
	last := r.lastStep().step
	if !last.Output.Recuts() {
		return
	}
	for _, source := range sources {
		layout := cmp.Or(source.File().Layout, format.NamedLayout(source.File().Path)) // A compressed file has shown none yet.
		if layout.KeepsRecords() && last.Output.Grouping == (output.Grouping{}) {
			last.Output.Grouping.Layout = string(layout)
		}
	}
	r.writing = last.SplitOffWriting()
}

// hasWritePhase reports whether tasks encode the last step's drafts.
func (r *run) hasWritePhase() bool { return r.writing != nil && !r.writing.Output.JoinsDrafts() }

// finalStep returns the one whose tasks write what is published.
func (r *run) finalStep() *task.Step {
	if r.hasWritePhase() {
		return r.writing
	}
	return r.lastStep().step
}

// digestWriting stands for all that shapes a write task's result, beside its input.
func (r *run) digestWriting() string {
	return ledger.Digest(settings{Limits: r.writing.Limits, Output: r.writing.Output, StagesParts: r.writing.StagesParts})
}

// writePhase cuts the drafts anew, and has tasks encode the cuts.
func (r *run) writePhase() error {
	last := r.lastStep()
	drafts, err := last.drafts()
	size, sizeErr := cutSize(r.writing.Output, r.header.bytes)
	if err := cmp.Or(err, sizeErr); err != nil {
		return err
	}
	cuts, err := cutDrafts(drafts, size, r.Budget.CheckFiles)
	if err != nil {
		return err
	}
	groups, total := groupCuts(cuts)
	fingerprints := r.writeFingerprints(drafts, groups)
	if err := r.reviewWrites(fingerprints); err != nil {
		return err
	}
	division := r.Budget.Writes(r.writing, len(groups), len(cuts)+len(drafts))
	p := &phaseRun{Phase: r.writes(), step: last, share: division.Share, tasks: len(groups)}
	p.slots = r.inFlight(division.Slots, p.tasks)
	p.tellSlots(division)
	last.files.Store(0)
	r.console.beginPhase(p.Phase, total, p.tasks)
	return p.execute(p.tasks, attempts.Numbered(p.tasks, func(i int) (*attempts.Task, error) {
		spec := p.newSpec(task.Write, i)
		spec.Cuts, spec.OutputHeader = groups[i], r.header.bytes
		if r.ledger.Has(spec.ID) {
			r.console.advance(total / int64(p.tasks))
			r.console.taskDone()
			return nil, nil
		}
		return p.newTask(spec, fingerprints[i])
	}))
}

// writeFingerprints rest on the drafts' content, and not on their names.
func (r *run) writeFingerprints(drafts []task.File, groups [][]output.Cut) (fingerprints []ledger.Fingerprint) {
	sums := map[string]uint32{}
	for _, draft := range drafts {
		sums[draft.Path] = draft.Sum
	}
	settings, header := r.digestWriting(), ledger.Digest(string(r.header.bytes))
	for _, cuts := range groups {
		input := header
		for _, cut := range cuts {
			input = ledger.Digest(input, cut.Folder, cut.First)
			for _, span := range cut.Spans {
				input = ledger.Digest(input, sums[span.Path], span.Size, span.From, span.To)
			}
		}
		fingerprints = append(fingerprints, ledger.Fingerprint{Settings: settings, Input: input})
	}
	return fingerprints
}

// reviewWrites drops the kept results that don't match the tasks, or whose files are not intact.
func (r *run) reviewWrites(now []ledger.Fingerprint) error {
	kept := r.ledger.Count(r.writes())
	if kept == 0 {
		return nil
	}
	last := r.lastStep()
	err := r.ledger.Each(r.writes(), func(e *ledger.Entry) error {
		if e.ID.Index >= len(now) || e.Fingerprint.Difference(now[e.ID.Index], "") != "" {
			last.drop(e, "")
		}
		return nil
	})
	if err := cmp.Or(err, last.verify(r.writes(), needs{parts: true})); err != nil {
		return err
	}
	r.console.notef("resume: reused %s of %d", text.Count(r.ledger.Count(r.writes()), "write task"), len(now))
	return nil
}

// written lists what the write tasks have made, in order.
func (r *run) written() (files []task.File, err error) {
	err = r.ledger.Each(r.writes(), func(e *ledger.Entry) error {
		files = append(files, e.Result.Files...)
		return nil
	})
	return files, err
}

// sizedParts names the parts of --part-size, which count from 0 in each folder.
func (r *run) sizedParts() ([]commit.File, error) {
	parts, err := r.written()
	counts, most := map[string]int{}, 0
	for _, part := range parts {
		counts[part.Folder]++
		most = max(most, counts[part.Folder])
	}
	clear(counts)
	files := make([]commit.File, len(parts))
	for i, part := range parts {
		name := partName(counts[part.Folder], most) + r.writing.Output.Suffix()
		files[i] = commit.File{Path: part.Path, Name: filepath.Join(part.Folder, name)}
		counts[part.Folder]++
	}
	return files, err
}

// joinBlocks returns the path of a local file with all of --output-file.
func (r *run) joinBlocks() (string, error) {
	spec, list, header := r.writing.Output, r.written, []byte(nil)
	if spec.JoinsDrafts() {
		list, header = r.lastStep().drafts, r.header.bytes
	}
	files, err := list()
	if err != nil {
		return "", err
	}
	var blocks []output.Block
	for _, file := range slices.DeleteFunc(files, func(file task.File) bool { return file.Size == 0 }) {
		blocks = append(blocks, output.Block{Path: file.Path, Size: file.Size})
	}
	if len(blocks) == 1 && len(header) == 0 {
		return blocks[0].Path, nil
	}
	path := filepath.Join(r.work.Parts, "step0-joined")
	return path, r.env.Store.Fill(path, func(file io.Writer) error {
		out := interrupt.Checked(r.ctx, file)
		if _, err := out.Write(header); err != nil {
			return err
		}
		return spec.Join(r.env.Store, blocks, out)
	})
}
