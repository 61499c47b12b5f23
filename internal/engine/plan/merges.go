package plan

import "math"

// A piece is what one reducer reads of one run.
const (
	// A piece under smallPiece takes less time to read over a network than to ask for. So runs are
	// merged until their pieces reach mergedPiece.
	smallPiece, mergedPiece = 1 << 20, 16 << 20
	// Up to fewPieces, and with under leastToMerge runs, a phase of merging costs more than it saves.
	fewPieces, leastToMerge = 4000, 16
)

// A Grouping says how many neighbouring runs are merged into one before the reducers start.
type Grouping struct {
	least, most int
	bytes       int64
}

// Grouping is for a step with so many runs, of so many bytes in all, and so many reducers. Runs
// are merged if they are more than the budget can list, or if they are read over a network in many
// small pieces. A group has at most the square root of the runs, so that neither a merge task nor
// a reducer opens more than that, and the merging is shared among as many tasks.
func (b Budget) Grouping(runs int, bytes int64, reducers int, overNetwork bool) Grouping {
	pieces := int64(runs) * int64(reducers)
	small := overNetwork && runs >= leastToMerge && pieces > fewPieces && bytes/pieces < smallPiece
	if !small && runs <= b.MostRuns() {
		return Grouping{}
	}
	return Grouping{least: (runs + b.MostRuns() - 1) / b.MostRuns(), most: int(math.Ceil(math.Sqrt(float64(runs)))), bytes: int64(reducers) * mergedPiece}
}

// IsFull reports whether a group of so many runs and bytes takes no more.
func (g Grouping) IsFull(runs int, bytes int64) bool {
	return runs >= g.least && (runs >= g.most || bytes >= g.bytes)
}
