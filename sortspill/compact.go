package sortspill

// Compact merges runs, of which there must be at least one, into a new run with the same
// partitions. Equal keys stay in the order of the runs, which it leaves as they are.
func Compact(runs []Run, options MergeOptions) (Run, error) {
	first, err := runs[0].layout()
	if err != nil {
		return Run{}, err
	}
	options.From, options.To = nil, nil
	writer := runWriter{seekable: true}
	return writer.create(options.Create, layout{partitions: first.partitions, compressed: first.compressed}, func(out *runWriter) error {
		for partition := range first.partitions {
			out.seek(partition)
			err := mergePartition(runs, partition, options, func(key, value []byte, count int, code code) error {
				out.add(key, code.shared(key), value, count)
				return out.err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
