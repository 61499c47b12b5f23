package pipes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxStderrLine = 16 << 10
	tailLines     = 12
	tailLineBytes = 500
)

// drainStderr cuts stderr at LF, CRLF and the lone CR of progress meters.
func (e *execution) drainStderr() {
	defer close(e.stderrDone)
	buffer := make([]byte, 0, 1) // Most commands say nothing.
	afterCR := false
	for {
		n, err := e.group.stderr.Read(buffer[len(buffer):cap(buffer)])
		e.activity.events.Add(1)
		e.activity.delivering.Add(1)
		if buffer = buffer[:len(buffer)+n]; n > 0 && cap(buffer) < maxStderrLine {
			buffer = append(make([]byte, 0, maxStderrLine), buffer...)
		}
		rest := buffer
		for len(rest) > 0 {
			end := bytes.IndexAny(rest, "\r\n")
			if end < 0 {
				if len(rest) == cap(buffer) || err != nil {
					e.stderrLine(rest)
					rest, afterCR = nil, false
				}
				break
			}
			if end > 0 || !afterCR || rest[0] == '\r' {
				e.stderrLine(rest[:end])
			}
			afterCR, rest = rest[end] == '\r', rest[end+1:]
		}
		buffer = append(buffer[:0], rest...)
		e.activity.delivering.Add(-1)
		if err != nil {
			return
		}
	}
}

func (e *execution) stderrLine(line []byte) {
	if report, ok := bytes.CutPrefix(line, []byte(cmp.Or(e.ReportPrefix, "reporter:"))); ok && e.report(string(report)) {
		return
	}
	e.tail.add(line)
	if e.Stderr != nil {
		e.Stderr(line)
	}
}

// report acts on a reporter line. One that it cannot read stays ordinary stderr,
// where its author will see it.
func (e *execution) report(report string) bool {
	if text, ok := strings.CutPrefix(report, "status:"); ok {
		if e.Status != nil {
			e.Status(strings.TrimSpace(text))
		}
		return true
	}
	text, ok := strings.CutPrefix(report, "counter:")
	if !ok {
		return false
	}
	group, name, amount, err := parseCounter(text)
	if err == nil && e.Counter != nil {
		if err := e.Counter(group, name, amount); err != nil {
			e.abort(err)
		}
	}
	return err == nil
}

func parseCounter(text string) (group, name string, amount int64, err error) {
	fields := strings.Split(strings.TrimRight(strings.TrimSpace(text), ","), ",")
	if len(fields) != 3 {
		return "", "", 0, errors.New("a counter is GROUP,NAME,AMOUNT, with no other comma")
	}
	amount, err = strconv.ParseInt(fields[2], 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		err = errors.New("amounts are whole numbers that fit in 64 bits")
	case err != nil:
		err = errors.New("amounts are whole numbers, in digits and without spaces")
	}
	return fields[0], fields[1], amount, err
}

// explainCounters returns options.Stderr, made to say once why a counter line has reached it.
// Text without a comma is no attempt at one.
func explainCounters(options Options) func(line []byte) {
	if options.Stderr == nil {
		return nil
	}
	prefix, explained := []byte(cmp.Or(options.ReportPrefix, "reporter:")+"counter:"), false
	return func(line []byte) {
		options.Stderr(line)
		if text, ok := bytes.CutPrefix(line, prefix); ok && !explained && bytes.ContainsRune(text, ',') {
			explained = true
			_, _, _, reason := parseCounter(string(text))
			options.Stderr(fmt.Appendf(nil, "mrstream: that line was not counted: %v", reason))
		}
	}
}

// stderrTail keeps the last lines that say something.
type stderrTail struct {
	ring  [tailLines][]byte
	count int
}

func (t *stderrTail) add(line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	slot := &t.ring[t.count%tailLines]
	*slot = append((*slot)[:0], line[:min(len(line), tailLineBytes)]...)
	if len(line) > tailLineBytes {
		*slot = append(*slot, "..."...)
	}
	t.count++
}

func (t *stderrTail) lines() (lines []string) {
	for i := max(0, t.count-tailLines); i < t.count; i++ {
		lines = append(lines, string(t.ring[i%tailLines]))
	}
	return lines
}
