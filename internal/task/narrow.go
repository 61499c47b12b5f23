package task

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// A Finding is a stretch of units [From, To) on which a program fails, and on no part of which
// it was seen to. Units are a mapper's records, or the key groups of a combiner or reducer.
// The stretch is empty if the program fails whatever it reads.
type Finding struct {
	From, To int64
	// Units is how many the task has.
	Units int64
	// Failure is nil if the program now succeeds on all of them.
	Failure *ScriptError
	// Typical is set if a sample of the other units all fail too.
	Typical bool
	// Records has the first and the last of a mapper's stretch, and Groups the first lines of
	// those of a combiner's or reducer's.
	Records []BadRecord
	Groups  [2][]string
	// Header is that of the groups, if they are CSV.
	Header fields.Header
}

func (a *attempt) narrow() error {
	if a.Role == Mapper && a.Step.Input.IsWhole() {
		return a.narrowToFile()
	}
	input, err := a.captureInput(a.Role)
	if errors.Is(err, errCombinerPassed) {
		a.result.Finding = &Finding{}
		return nil
	}
	if err != nil {
		return err
	}
	defer input.Close()
	found, err := bisect(input)
	found.Units, a.result.Finding = input.Units, &found
	if err == nil && found.To > 0 {
		err = a.describe(&found, input)
	}
	if err != nil {
		return err
	}
	return a.debug(input.blamed(found))
}

// describe adds the ends of a finding's stretch to it.
func (a *attempt) describe(found *Finding, input *capturedInput) (err error) {
	ends := []int64{found.From, found.To - 1}
	found.Header = a.Header
	if a.Role == Mapper {
		found.Records, err = input.Records(ends)
		return err
	}
	for i, group := range ends {
		found.Groups[i], err = groupLines(input, group)
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) copyInput() error {
	input, err := a.captureInput(a.Role)
	if err != nil {
		return err
	}
	defer input.Close()
	return input.Input(a.live.Stdout, 0, input.Units)
}

// A search holds the narrowest failure so far. After an error, nothing fails.
type search struct {
	Finding
	input *capturedInput
	err   error
}

// fails runs the program on a stretch, which becomes the finding if it fails.
func (s *search) fails(from, to int64) bool {
	var failure *ScriptError
	if s.err == nil {
		failure, s.err = s.input.Try(from, to)
	}
	if failure != nil {
		s.Finding = Finding{From: from, To: to, Failure: failure}
	}
	return failure != nil
}

func bisect(input *capturedInput) (Finding, error) {
	s := search{input: input}
	if !s.fails(0, input.Units) {
		return s.Finding, s.err
	}
	for s.To-s.From > 1 {
		middle := (s.From + s.To) / 2
		if !s.fails(s.From, middle) && !s.fails(middle, s.To) {
			s.tighten(middle)
			return s.Finding, s.err
		}
	}
	if s.From == 0 && s.To == 1 && s.err == nil {
		var always bool
		always, s.err = input.FailsOnAll()
		// If the program succeeds on empty input, then it is the records that it fails on.
		if always && !s.fails(0, 0) {
			s.Typical = true
		}
	}
	return s.Finding, s.err
}

// tighten draws in each end of a finding that takes units from both sides of middle.
func (s *search) tighten(middle int64) {
	for passes := middle; s.To-passes > 1; {
		if end := (passes + s.To) / 2; !s.fails(s.From, end) {
			passes = end
		}
	}
	for passes := middle; passes-s.From > 1; {
		if start := (s.From + passes) / 2; !s.fails(start, s.To) {
			passes = start
		}
	}
}

const (
	shownLines = 10
	shownBytes = 1 << 10
)

// groupLines returns the start of a group, and a count of the rest.
func groupLines(s *capturedInput, group int64) ([]string, error) {
	section, err := s.Section(group, group+1)
	if err != nil {
		return nil, err
	}
	var lines []string
	count, continued := 0, false
	for in := bufio.NewReaderSize(section, shownBytes); ; {
		line, err := in.ReadSlice('\n')
		if len(line) > 0 && !continued {
			if count++; count <= shownLines {
				lines = append(lines, strings.TrimSuffix(string(line), "\n"))
			}
		}
		continued = errors.Is(err, bufio.ErrBufferFull)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !continued {
			return nil, err
		}
	}
	if count > shownLines {
		lines = append(lines, fmt.Sprintf("... and %s more", text.Number(count-shownLines)))
	}
	return lines, nil
}
