// Package sortspill sorts more records than fit in memory.
//
// Records go into a [Buffer]. Whenever that is full, a [Spiller] writes it out as a sorted
// [Run], and [Merge] streams one partition of any number of runs back in order.
// [Divide] cuts such a merge into ranges of keys, for several cores.
// Keys compare as bytes, and records with equal keys keep the order in which they
// were added. Memory use is fixed by the caller, however often a key repeats.
//
// Runs are scratch: their layout may change from one version to the next.
package sortspill

// Visit receives records in order. The record (key, value) occurs count times in
// a row, and newKey is false when the call before had the same key. The slices are
// valid only during the call.
type Visit func(key, value []byte, count int, newKey bool) error
