package parquet

import (
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"time"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A timeText is what remains to be read of a date or a time. It stays bad once it is.
type timeText struct {
	rest []byte
	bad  bool
}

func (t *timeText) take(c byte) bool {
	found := len(t.rest) > 0 && t.rest[0] == c
	if found {
		t.rest = t.rest[1:]
	}
	return found
}

func (t *timeText) need(c byte) { t.bad = !t.take(c) || t.bad }

// pair reads two digits.
func (t *timeText) pair(most int64) (n int64) {
	if len(t.rest) < 2 || !isDigit(t.rest[0]) || !isDigit(t.rest[1]) {
		t.bad = true
		return 0
	}
	n, t.rest = int64(t.rest[0]-'0')*10+int64(t.rest[1]-'0'), t.rest[2:]
	t.bad = t.bad || n > most
	return n
}

func (t *timeText) failed() bool { return t.bad || len(t.rest) > 0 }

func (t *timeText) days() int64 {
	negative, rest := fields.CutSign(t.rest)
	digits, rest := fields.CutDigits(rest)
	magnitude, _ := magnitudeOf(digits)
	year := int(magnitude)
	if negative {
		year = -year
	}
	t.rest = rest
	t.need('-')
	month := t.pair(12)
	t.need('-')
	day := t.pair(31)
	date := time.Date(year, time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	t.bad = t.bad || len(digits) < 4 || len(digits) > 9 || month == 0 || date.Day() != int(day)
	return date.Unix() / secondsPerDay
}

// ticks reads a time of day and any zone. With a zone, the result may lie outside the day.
func (t *timeText) ticks(c clock) (ticks int64, why string) {
	seconds := 3600 * t.pair(24)
	t.need(':')
	if seconds += 60 * t.pair(59); t.take(':') {
		seconds += t.pair(59)
	}
	var digits []byte
	if t.take('.') {
		digits, t.rest = fields.CutDigits(t.rest)
	}
	for i := range max(len(digits), c.decimals) {
		switch {
		case i >= len(digits):
			ticks *= 10
		case i < c.decimals:
			ticks = 10*ticks + int64(digits[i]-'0')
		case digits[i] != '0':
			why = "has too many decimals"
		}
	}
	ticks += seconds * c.perSecond
	t.bad = t.bad || ticks > secondsPerDay*c.perSecond
	if len(t.rest) > 0 && c.zone == "" {
		why = "has a time zone, which only timestamptz and timetz take"
	}
	return ticks - t.zoneSeconds()*c.perSecond, why
}

func (t *timeText) zoneSeconds() int64 {
	negative, rest := fields.CutSign(t.rest)
	if len(rest) == len(t.rest) {
		t.take('Z')
		return 0
	}
	t.rest = rest
	seconds := 3600 * t.pair(23)
	if t.take(':') || len(t.rest) > 0 {
		seconds += 60 * t.pair(59)
	}
	if negative {
		return -seconds
	}
	return seconds
}

// infinityOf returns 1 or -1 for DuckDB's infinities, and otherwise 0.
func infinityOf(text []byte) int64 {
	switch string(text) {
	case "Infinity":
		return 1
	case "-Infinity":
		return -1
	}
	return 0
}

func parseDateValue(dst, text []byte) ([]byte, string) {
	t := timeText{rest: text}
	days := infinityOf(text) * math.MaxInt32
	if days == 0 {
		if days = t.days(); t.failed() {
			return nil, "is not a date such as 2026-01-31"
		}
	}
	if days != int64(int32(days)) {
		return nil, outOfRange
	}
	return appendInteger(dst, uint64(days), 4), ""
}

func (c clock) parseTime(dst, text []byte) ([]byte, string) {
	t := timeText{rest: text}
	ticks, why := t.ticks(c)
	if t.failed() {
		return nil, "is not a time such as 08:30:00"
	}
	if ticks != secondsPerDay*c.perSecond {
		_, ticks = divide(ticks, secondsPerDay*c.perSecond)
	}
	if c.decimals == 3 {
		return appendInteger(dst, uint64(ticks), 4), why
	}
	return appendInteger(dst, uint64(ticks), 8), why
}

func (c clock) parseTimestamp(dst, text []byte) ([]byte, string) {
	if sign := infinityOf(text); sign != 0 {
		return appendInteger(dst, uint64(sign*math.MaxInt64), 8), ""
	}
	t := timeText{rest: text}
	days := t.days()
	if !t.take(' ') {
		t.need('T')
	}
	ticks, why := t.ticks(c)
	if t.failed() {
		return nil, "is not a timestamp such as 2026-01-31T08:30:00"
	}
	// The sum is taken in 128 bits, since the earliest day starts before the earliest timestamp.
	perDay := secondsPerDay * c.perSecond
	high, low := bits.Mul64(uint64(days), uint64(perDay))
	low, carry := bits.Add64(low, uint64(ticks), 0)
	if int64(high+carry)-days>>63&perDay+ticks>>63 != int64(low)>>63 {
		return nil, outOfRange
	}
	return appendInteger(dst, low, 8), why
}

var intervalForm = regexp.MustCompile(`^P(?:(\d+)M)?(?:(\d+)D)?(?:T([\d.]+)S)?$`)

func parseInterval(dst, text []byte) ([]byte, string) {
	match := intervalForm.FindSubmatch(text)
	if match == nil || len(text) == 1 {
		return nil, "is not an interval such as P14M3DT4.005S"
	}
	for i, scale := range []int{0, 0, 3} {
		digits, why := scaledDigits(nil, append([]byte("0"), match[i+1]...), scale)
		n, err := strconv.ParseUint("0"+string(digits), 10, 32)
		if why != "" {
			return nil, why
		}
		if err != nil {
			return nil, outOfRange
		}
		dst = appendInteger(dst, n, 4)
	}
	return dst, ""
}
