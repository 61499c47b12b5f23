package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/text"
)

const (
	// A reducer that takes less than slowReducer is not worth a second try of the job.
	slowReducer seconds = 1
	// Fewer records than skewRecords are uneven by chance.
	skewRecords = 1000
)

// hint returns the advice that applies to the longest phase, if any applies.
func (r *Report) hint(run Run) (best string) {
	longest := seconds(-1)
	consider := func(s step, phase, advice string) {
		if took, _ := s.phaseTimes(phase); advice != "" && took > longest {
			longest, best = took, advice
			if len(r.Steps) > 1 {
				best = fmt.Sprintf("step %d: %s", s.Number, advice)
			}
		}
	}
	for _, s := range r.Steps {
		consider(s, mapPhase, cmp.Or(s.slowStart(run), s.tinyFiles(run), s.idleJobs(run)))
		consider(s, reducePhase, cmp.Or(r.loneReducer(s), s.skew()))
	}
	return best
}

// phaseTimes returns a phase's time on the clock, and its scripts' on the processor.
func (s step) phaseTimes(phase string) (took, computed seconds) {
	ran := s.mapTime
	if phase == reducePhase {
		ran = s.reduceTime
	}
	return toSeconds(ran.End - ran.Start), toSeconds(ran.Totals.MapperCPU + ran.Totals.CombinerCPU + ran.Totals.ReducerCPU)
}

func (r *Report) loneReducer(s step) string {
	took, computed := s.phaseTimes(reducePhase)
	// A reducer that prints may only have been waiting for its reader.
	waited := r.Job.Output == "" && s.Number == len(r.Steps) && computed < took/2
	if len(s.Partitions) != 1 || s.jobs < 2 || took < max(slowReducer, r.Elapsed/2) || waited {
		return ""
	}
	fact := fmt.Sprintf("the only reducer took %s of the time", percent(took, r.Elapsed))
	if only := s.Partitions[0]; only.hasOneMainKey() {
		return fmt.Sprintf("%s, mostly on the key %s; %s", fact, only.HotKeys[0].quoted(), s.hotKeyRemedy())
	}
	flag := fmt.Sprint("--reducers ", s.jobs)
	switch {
	case r.Job.Command != "run":
		flag = fmt.Sprint("-numReduceTasks ", s.jobs)
	case s.RandomOrder != "": // Its parts are one whole already.
	case s.Reducer == "" || s.Sort != "" && s.Key == "":
		flag += " --partition range" // The order is what the job is for.
	}
	if s.Reducer == "" || strings.HasPrefix(s.Reducer, "@") {
		return fact + "; try " + flag
	}
	return fact + "; if it treats each key by itself, try " + flag
}

func (s step) skew() string {
	if len(s.Partitions) < 2 || s.ReduceIn < skewRecords {
		return ""
	}
	largest, total := s.largestPartition()
	share, of := portion(largest.Bytes, total), "bytes"
	fullest := slices.MaxFunc(s.Partitions, func(a, b partition) int { return cmp.Compare(a.Records, b.Records) })
	if ofRecords := portion(fullest.Records, s.ReduceIn); ofRecords >= share {
		largest, share, of = fullest, ofRecords, "records"
	}
	// One of two partitions always has half.
	if share <= max(50, 150/float64(len(s.Partitions))) {
		return ""
	}
	var keys []string
	for _, hot := range largest.HotKeys[:min(len(largest.HotKeys), 3)] {
		if hot.Records > 1 {
			keys = append(keys, fmt.Sprintf("%s (%s)", hot.quoted(), text.Number(hot.Records)))
		}
	}
	advice := fmt.Sprintf("partition %d holds %.0f%% of the %s", largest.Number, share, of)
	if keys != nil {
		advice += "; its hottest keys are " + strings.Join(keys, ", ")
	}
	// A mapper that names the partitions may well spread a key.
	if largest.hasOneMainKey() && !strings.HasPrefix(s.Partition, "field") {
		advice += "; " + s.hotKeyRemedy()
	}
	return advice
}

func (s step) hotKeyRemedy() string {
	if s.Combiner == "" && s.Reducer != "" && !strings.HasPrefix(s.Reducer, "@") {
		return "reducers cannot share a key, so try a combiner or a finer key"
	}
	return "reducers cannot share a key, so try a finer one"
}

func (s step) largestPartition() (largest partition, totalBytes int64) {
	for _, p := range s.Partitions {
		totalBytes += p.Bytes
	}
	return slices.MaxFunc(s.Partitions, func(a, b partition) int { return cmp.Compare(a.Bytes, b.Bytes) }), totalBytes
}

func (p partition) hasOneMainKey() bool {
	return len(p.HotKeys) > 0 && p.HotKeys[0].Records > p.Records/2
}

func (k hotKey) quoted() string {
	if short := text.Head(k.Key, 40); short != k.Key {
		return strconv.Quote(short) + "..."
	}
	return strconv.Quote(k.Key)
}

func percent[N ~int64 | ~float64](part, whole N) string {
	share := portion(part, whole)
	if share > 0 && share < 1 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", share)
}

// portion returns a percentage.
func portion[N ~int64 | ~float64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
