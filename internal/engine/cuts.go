package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// drafts lists the last step's parts by folder, and in task order within each. Their sizes are those of their records.
func (s *stepRun) drafts() (drafts []task.File, err error) {
	err = s.eachPart(func(_ string, part task.File) {
		part.Size = s.step.Output.RecordBytes(part.Size)
		drafts = append(drafts, part)
	})
	slices.SortStableFunc(drafts, func(a, b task.File) int { return cmp.Compare(a.Folder, b.Folder) })
	return drafts, err
}

// cutSize returns how many bytes of records go into each part or block.
func cutSize(spec output.Spec, header []byte) (int64, error) {
	switch {
	case spec.OneFile:
		return spec.BlockBytes(), nil
	case int64(len(header)) >= spec.PartSize:
		return 0, fmt.Errorf("the header has %s, which leaves no room for records in a part; give a larger --part-size", text.Count(len(header), "byte"))
	}
	return spec.PartSize - int64(len(header)), nil
}

// cutDrafts lays each folder's drafts end to end, and cuts them after every size bytes. It asks
// check about each count of cuts. No cut depends on another's records, so all can be written at once.
func cutDrafts(drafts []task.File, size int64, check func(cuts int64) error) (cuts []output.Cut, err error) {
	var room int64
	for i, draft := range drafts {
		if i == 0 || draft.Folder != drafts[i-1].Folder {
			cuts, room = append(cuts, output.Cut{Folder: draft.Folder, First: true}), size
		}
		for from := int64(0); from < draft.Size; {
			if room == 0 {
				cuts, room = append(cuts, output.Cut{Folder: draft.Folder}), size
			}
			if err := check(int64(len(cuts))); err != nil {
				return nil, err
			}
			cut, length := &cuts[len(cuts)-1], min(room, draft.Size-from)
			cut.Spans = append(cut.Spans, output.Span{Path: draft.Path, Size: draft.Size, From: from, To: from + length})
			from, room = from+length, room-length
		}
	}
	return cuts, nil
}

// A write task takes several small cuts, since a task has its price, above all on a cluster.
const (
	leastWriteBytes = 1 << 20
	mostWriteCuts   = 256
	usualWriteTasks = 1024
)

// groupCuts divides cuts among tasks, and also returns the size of them all.
func groupCuts(cuts []output.Cut) (groups [][]output.Cut, total int64) {
	for _, cut := range cuts {
		total += cut.Size()
	}
	var size int64
	start := 0
	for i, cut := range cuts {
		size += cut.Size()
		if size >= max(leastWriteBytes, total/usualWriteTasks) || i+1-start == mostWriteCuts || i+1 == len(cuts) {
			groups, start, size = append(groups, cuts[start:i+1]), i+1, 0
		}
	}
	return groups, total
}
