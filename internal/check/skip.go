package check

import (
	"fmt"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
)

// mapSkipping maps a piece, from which it first removes the records that --skip-bad-records would.
func (c *checker) mapSkipping(step *task.Step, p *piece) (records, error) {
	mapped, err := c.mapPiece(step, *p)
	for isSkippable(err) && c.skipped < c.job.SkipBad && (len(p.records) > 1 || p.whole != nil || isBadRecord(err)) {
		index, found := c.findBadRecord(step, *p)
		if !found {
			break
		}
		bad := p.part(index, index+1)
		p.remove(index)
		c.skipped++
		failed := "mapper"
		if isBadRecord(err) {
			failed = "job"
		}
		c.note("left out a record that fails the " + failed + ", as --skip-bad-records would: " + showPlain(step.Mappers[p.mapper].In, bad.records, 1)[0])
		mapped, err = c.mapPiece(step, *p)
	}
	if isBadRecord(err) && !step.Mappers[p.mapper].IsProcess() {
		if index, found := c.findBadRecord(step, *p); found {
			err = fmt.Errorf("%s: %w", c.place(step, *p, index), err)
		}
	}
	return mapped, err
}

func isSkippable(err error) bool { return isScriptFailure(err) || isBadRecord(err) }

// place returns a record's line, or its byte if the input cannot be read again.
func (c *checker) place(step *task.Step, p piece, index int) format.Place {
	place := format.Place{Split: format.Split{File: p.file, Length: p.file.Size}, Offset: p.offsets[index]}
	if p.file.Pipe {
		return place
	}
	// The lines of a whole file need no Resolve.
	places, err := c.reader(step).Locate(place.Split, []int64{place.Offset})
	if err != nil {
		return place
	}
	return places[0]
}

// findBadRecord halves a piece that fails its mapper, down to a record that does so alone.
func (c *checker) findBadRecord(step *task.Step, p piece) (index int, found bool) {
	fails := func(from, to int) bool {
		_, err := c.mapPiece(step, p.part(from, to))
		return isSkippable(err)
	}
	if len(p.records) == 0 {
		return 0, false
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
