package task

import (
	"cmp"
	"errors"
)

// Reasons why no record can be skipped.
var (
	errNoSingleRecord = errors.New("no single record is to blame")
	errFailsOnAll     = errors.New("the mapper fails on every record tried")
	errEnough         = errors.New("more bad records than the job may skip")
)

const (
	// samples is how many records, spread over the input, must all fail for the
	// mapper to be the one at fault.
	samples = 16
	// Up to fewRecords, it is quick to try them all, and all may really be bad.
	fewRecords = 100
)

// findBadRecords finds the records that fail the mapper, by bisection.
func (a *attempt) findBadRecords() error {
	a.live.Stderr, a.live.Status = nil, nil
	if a.Step.Input.IsWhole() {
		return a.findBadFile()
	}
	input, err := a.captureInput(Mapper)
	if err != nil {
		return err
	}
	defer input.Close()
	if all, err := input.FailsOnAll(); err != nil || all {
		return cmp.Or(err, errFailsOnAll)
	}
	var bad []int64
	// search is told whether its stretch is known to fail, which saves trying it.
	var search func(from, to int64, fails bool) (bool, error)
	search = func(from, to int64, fails bool) (bool, error) {
		if !fails || to-from == 1 {
			if failure, err := input.Try(from, to); failure == nil {
				return false, err
			}
		}
		if to-from == 1 {
			if bad = append(bad, from); len(bad) > a.MostBad {
				return true, errEnough
			}
			return true, nil
		}
		middle := (from + to) / 2
		left, err := search(from, middle, false)
		if err != nil {
			return false, err
		}
		right, err := search(middle, to, !left)
		if err == nil && !left && !right {
			err = errNoSingleRecord
		}
		return true, err
	}
	if input.Units > 0 {
		_, err = search(0, input.Units, true)
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	if err == nil && len(bad) == 0 {
		err = errNoSingleRecord
	}
	if err == nil {
		a.result.Skipped, err = input.Records(bad)
	}
	return err
}

// FailsOnAll reports whether the program fails whatever it is given, as far as a
// sample can tell.
func (s *capturedInput) FailsOnAll() (bool, error) {
	tries := min(samples, s.Units)
	for i := range tries {
		at := i * s.Units / tries
		if failure, err := s.Try(at, at+1); failure == nil {
			return false, err
		}
	}
	if s.Units > fewRecords {
		return true, nil
	}
	failure, err := s.Try(0, 0)
	return failure != nil, err
}
