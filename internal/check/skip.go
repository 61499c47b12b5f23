package check

import (
	"github.com/mrstream/mrstream/internal/task"
)

// mapSkipping maps a piece, from which it first removes the records that --skip-bad-records would.
func (c *checker) mapSkipping(step *task.Step, p *piece) (records, error) {
	mapped, err := c.mapPiece(step, *p)
	for isScriptFailure(err) && c.skipped < c.job.SkipBad && len(p.records) > 1 {
		index, found := c.findBadRecord(step, *p)
		if !found {
			break
		}
		bad := p.part(index, index+1)
		p.remove(index)
		c.skipped++
		c.note("left out a record that fails the mapper, as --skip-bad-records would: " + showPlain(step.Mappers[p.mapper].In, bad.records, 1)[0])
		mapped, err = c.mapPiece(step, *p)
	}
	return mapped, err
}

// findBadRecord halves a piece that fails its mapper, down to a record that does so alone.
func (c *checker) findBadRecord(step *task.Step, p piece) (index int, found bool) {
	fails := func(from, to int) bool {
		_, err := c.mapPiece(step, p.part(from, to))
		return isScriptFailure(err)
	}
	for end := len(p.records); end-index > 1; {
		if middle := (index + end) / 2; fails(index, middle) {
			end = middle
		} else {
			index = middle
		}
	}
	return index, fails(index, index+1)
}
