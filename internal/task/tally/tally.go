// Package tally holds what tasks count, in forms that add up across tasks.
package tally

import (
	"time"
)

// Totals are the engine's own counts.
type Totals struct {
	MapIn, MapOut         int64 `json:",omitempty"`
	CombineIn, CombineOut int64 `json:",omitempty"`
	ReduceIn, ReduceOut   int64 `json:",omitempty"`
	Groups                int64 `json:",omitempty"`
	ReduceBytes           int64 `json:",omitempty"`
	SpilledBytes          int64 `json:",omitempty"`
	// MapsWithHosts counts a cluster's map tasks whose input is on known hosts, and DataLocalMaps those that ran on one.
	MapsWithHosts, DataLocalMaps int64 `json:",omitempty"`

	MapperCPU, CombinerCPU, ReducerCPU time.Duration `json:",omitempty"`
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.MapIn += other.MapIn
	t.MapOut += other.MapOut
	t.CombineIn += other.CombineIn
	t.CombineOut += other.CombineOut
	t.ReduceIn += other.ReduceIn
	t.ReduceOut += other.ReduceOut
	t.Groups += other.Groups
	t.ReduceBytes += other.ReduceBytes
	t.SpilledBytes += other.SpilledBytes
	t.MapsWithHosts += other.MapsWithHosts
	t.DataLocalMaps += other.DataLocalMaps
	t.MapperCPU += other.MapperCPU
	t.CombinerCPU += other.CombinerCPU
	t.ReducerCPU += other.ReducerCPU
}
