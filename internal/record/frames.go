package record

import "errors"

// frameSkipper passes over a binary record that is too long, without holding it.
type frameSkipper struct {
	bytes  int // left of the current half
	halves int // that follow it
	active bool
}

// cutFrames checks each length field before the bytes it announces are gathered.
func (s *Splitter) cutFrames(data []byte, atEnd bool) (used int, err error) {
	emitted := 0
	for used < len(data) {
		if s.frames.active {
			n, err := s.skipFrames(data[used:])
			if used += n; err != nil || s.frames.active {
				return used, s.checkEnd(err, atEnd)
			}
			emitted = used
			continue
		}
		n, err := s.frameLen(data[used:])
		if err != nil {
			return used, s.checkEnd(err, atEnd)
		}
		if n-2*s.wire.binaryHeader() > s.limits.Max {
			if !s.limits.Skip {
				return used, Faultf("%w; if the length is nonsense, the script is not printing the binary framing that --io names", s.limits.TooLong(data[used:]))
			}
			if err := s.emit(data[emitted:used]); err != nil {
				return used, err
			}
			s.Skipped++
			s.frames, emitted = frameSkipper{halves: 2, active: true}, used
			continue
		}
		if used+n > len(data) {
			break
		}
		used += n
		s.Records++
	}
	if err := s.emit(data[emitted:used]); err != nil {
		return used, err
	}
	return used, s.checkEnd(nil, atEnd && (used < len(data) || s.frames.active))
}

func (s *Splitter) checkEnd(err error, cutShort bool) error {
	switch {
	case err != nil:
		return Faultf("binary record %d is malformed: %w", s.Records+1, err)
	case cutShort:
		return Faultf("binary record %d is cut short", s.Records+1)
	}
	return nil
}

func (s *Splitter) frameLen(data []byte) (int, error) {
	key, err := s.wire.binaryLen(data)
	if err != nil || key > len(data) {
		return key, err
	}
	value, err := s.wire.binaryLen(data[key:])
	return key + value, err
}

func (s *Splitter) skipFrames(data []byte) (used int, err error) {
	for f := &s.frames; ; f.halves-- {
		n := min(f.bytes, len(data)-used)
		used, f.bytes = used+n, f.bytes-n
		if f.active = f.bytes > 0 || f.halves > 0; f.bytes > 0 || f.halves == 0 {
			return used, nil
		}
		rest := data[used:]
		if n, err = s.wire.binaryLen(rest); err != nil {
			return used, err
		}
		container := s.wire.Framing == TypedBytes && len(rest) > 0 && rest[0] >= 8 && rest[0] <= 10
		if container && n > s.limits.Max && n > len(rest) {
			return used, errors.New("a vector, list or map longer than --max-record cannot be skipped")
		}
		if n > len(rest) && (container || len(rest) < 5) {
			return used, nil // Its length is not known yet.
		}
		f.bytes = n
	}
}
