package replay

import (
	"github.com/mrstream/mrstream/internal/task"
)

// A finding is a stretch of units [from, to) on which the program fails, and on no
// part of which it was seen to. It is empty if the program fails whatever it reads.
type finding struct {
	from, to int64
	failure  *task.ScriptError
	// typical is set if a sample of the other units all fail too.
	typical bool
}

// A search holds the narrowest failure so far. After an error, nothing fails.
type search struct {
	finding
	specimen *task.Specimen
	err      error
}

// fails runs the program on a stretch, which becomes the finding if it fails.
func (s *search) fails(from, to int64) bool {
	var failure *task.ScriptError
	if s.err == nil {
		failure, s.err = s.specimen.Try(from, to)
	}
	if failure != nil {
		s.finding = finding{from: from, to: to, failure: failure}
	}
	return failure != nil
}

func bisect(specimen *task.Specimen) (finding, error) {
	s := search{specimen: specimen}
	if !s.fails(0, specimen.Units) {
		return s.finding, s.err
	}
	for s.to-s.from > 1 {
		middle := (s.from + s.to) / 2
		if !s.fails(s.from, middle) && !s.fails(middle, s.to) {
			s.tighten(middle)
			return s.finding, s.err
		}
	}
	if s.from == 0 && s.to == 1 && s.err == nil {
		var always bool
		always, s.err = specimen.FailsOnAll()
		// A program that passes on no input at all has a quarrel with the records.
		if always && !s.fails(0, 0) {
			s.typical = true
		}
	}
	return s.finding, s.err
}

// tighten draws in each end of a finding that takes units from both sides of middle.
func (s *search) tighten(middle int64) {
	for passes := middle; s.to-passes > 1; {
		if end := (passes + s.to) / 2; !s.fails(s.from, end) {
			passes = end
		}
	}
	for passes := middle; passes-s.from > 1; {
		if start := (s.from + passes) / 2; !s.fails(start, s.to) {
			passes = start
		}
	}
}
