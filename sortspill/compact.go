package sortspill

import "errors"

// A compacted run may be very large, so its table lists about tableEntries blocks, unless those
// would be more than widestStride apart.
const tableEntries, widestStride = 1 << 14, 1 << 20

// Compact merges runs, of which there must be at least one, into a new run with the same
// partitions. Equal keys stay in the order of the runs, which it leaves as they are. Each run
// is opened once and read from its start to its end. The new run has its Index.
func Compact(runs []Run, options MergeOptions) (_ Run, err error) {
	options.From, options.To = nil, nil
	m := merger{MergeOptions: options, scratch: map[string]bool{}}
	defer m.removeScratch(&err)
	sources := make([]source, len(runs))
	var total int64
	for i := range runs {
		l, err := runs[i].layout()
		if err != nil {
			return Run{}, err
		}
		if i > 0 && l.partitions != int(sources[0].partitions) {
			return Run{}, errors.New("sortspill: " + runs[i].Name + " has other partitions than " + runs[0].Name)
		}
		sources[i] = source{run: &runs[i], partitions: int32(l.partitions), compressed: l.compressed}
		total += runs[i].Size
	}
	if sources, err = m.reduce(sources); err != nil {
		return Run{}, err
	}
	m.writer.seekable, m.writer.table.stride = true, min(total/tableEntries, widestStride)
	run, err := m.write(sources, m.Progress)
	run.Index = encodeIndex(m.writer.ends)
	return run, err
}
