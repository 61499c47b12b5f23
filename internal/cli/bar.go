package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/text"
)

func phaseName(p engine.Progress) string {
	name := "map"
	switch {
	case p.Verifying:
		name = "verify"
	case p.Merging:
		name = "merge"
	case p.Reducing:
		name = "reduce"
	case p.Writing:
		name = "write"
	}
	if p.Steps > 1 {
		name = fmt.Sprintf("step %d/%d %s", p.Step, p.Steps, name)
	}
	return name
}

// allButTheEnd is shown once the scripts have been given all the input, until they have ended.
const allButTheEnd = 0.99

// fraction goes by tasks where they are ahead, as when many partitions are almost empty.
func fraction(p engine.Progress) float64 {
	done := float64(p.Bytes) / float64(max(p.BytesTotal, 1))
	if p.Reducing && p.TasksTotal > 0 {
		done = max(done, float64(p.Tasks)/float64(p.TasksTotal))
	}
	if p.Tasks < p.TasksTotal || p.TasksTotal == 0 {
		return min(done, allButTheEnd)
	}
	return min(done, 1)
}

// figures returns what there is to say of a phase, the most telling first.
func figures(p engine.Progress) []string {
	rate := text.Size(int64(float64(p.Bytes)/max(p.Elapsed.Seconds(), 0.001))) + "/s"
	list := []string{text.Size(p.Bytes), rate}
	if done := fraction(p); p.BytesTotal > 0 {
		list = []string{fmt.Sprintf("%d%%", int(100*done)), rate}
		if done > 0 && done < allButTheEnd {
			left := time.Duration(float64(p.Elapsed) * (1 - done) / done)
			list = []string{list[0], (left + time.Second).Truncate(time.Second).String() + " left", rate}
		}
	}
	if p.TasksTotal > 0 {
		list = append(list, fmt.Sprintf("%d/%d tasks", p.Tasks, p.TasksTotal))
	} else {
		list = append(list, text.Count(p.Tasks, "task"))
	}
	if p.Elapsed >= time.Second {
		list = append(list, p.Elapsed.Truncate(time.Second).String()+" elapsed")
	}
	if p.Silent != "" {
		// This tells more than a rate does, and so is not the first to be cut off.
		list = slices.Insert(list, 1, fmt.Sprintf("%s silent for %s", p.Silent, p.SilentFor.Truncate(time.Second)))
	}
	if p.Status != "" {
		list = append(list, text.Printable(strings.ReplaceAll(p.Status[:min(len(p.Status), 200)], "\t", " ")))
	}
	return list
}

// bar fits a phase in width columns, and drops what has no room.
func bar(p engine.Progress, width int) string {
	line := phaseName(p)
	if !p.Reducing {
		line += "   "
	}
	if cells := min(30, width-len(line)-46); p.BytesTotal > 0 {
		cells = max(cells, min(10, width/5))
		full := int(fraction(p) * float64(cells))
		line += " [" + strings.Repeat("=", full) + strings.Repeat(" ", cells-full) + "]"
	}
	for _, figure := range figures(p) {
		if room := width - 1 - len(line) - 2; len(figure) > room {
			if room > 20 {
				line += "  " + strings.ToValidUTF8(figure[:room], "")
			}
			break
		}
		line += "  " + figure
	}
	return line
}
