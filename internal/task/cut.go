package task

import (
	"github.com/mrstream/mrstream/internal/format"
)

// IsUncut reports whether the task's input is a file that has yet to be cut into chunks.
func (s Spec) IsUncut() bool { return s.Quota.Bytes > 0 }

// Settled returns the spec as it would have been had its input been known to be one chunk, if an
// attempt has found so. That is the spec to retry, to replay and to name in messages.
func (s Spec) Settled(result Result) Spec {
	if s.IsUncut() && result.OnlyChunk != nil {
		s.Splits, s.Quota, s.MostChunks = []format.Split{s.asSubmitted(*result.OnlyChunk)}, format.Quota{}, 0
	}
	return s
}

// Chunks returns the chunks that an attempt has cut and not mapped.
func (s Spec) Chunks(result Result) []format.Split {
	chunks := make([]format.Split, len(result.Chunks))
	for i, chunk := range result.Chunks {
		chunk.Header = result.Chunks[0].Header
		chunks[i] = s.asSubmitted(chunk)
	}
	return chunks
}

// asSubmitted restores the file's Stamp, whose Host a node has cleared.
func (s Spec) asSubmitted(chunk format.Split) format.Split {
	chunk.File.Stamp = s.Splits[0].File.Stamp
	return chunk
}

// cutOrMap maps a file at once if it is just one chunk, which saves a copy and a second wait in a
// cluster's queue. Any other file it cuts.
func (a *attempt) cutOrMap() error {
	file := a.Splits[0].File
	only, err := a.reader().OnlyChunk(file, a.Quota)
	if err != nil {
		return err
	}
	if only == nil {
		return a.cut()
	}
	a.result.OnlyChunk = only
	a.Spec = a.Settled(a.result)
	return a.runMap()
}

// cut stores the chunks of the task's file. It stops at one more than MostChunks.
func (a *attempt) cut() error {
	cutter, err := a.reader().NewCutter(a.Splits[0].File, a.Quota)
	if err != nil {
		return err
	}
	defer cutter.Close()
	for len(a.result.Chunks) <= a.MostChunks {
		chunk, err := cutter.Next(a.newPath(a.Scratch, "chunk"))
		if err != nil {
			return err
		}
		if len(a.result.Chunks) > 0 {
			if chunk.Length == 0 {
				return a.Store.RemoveEach(chunk.Copies())
			}
			chunk.Header = nil // It may be long, and is the first one's.
		}
		a.result.Chunks = append(a.result.Chunks, chunk)
	}
	return nil
}
