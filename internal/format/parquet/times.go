package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// A clock prints times in ISO 8601, with the fixed number of decimals of their column.
type clock struct {
	decimals  int
	perSecond int64
	zone      string
}

func newClock(a Annotation) clock {
	c := clock{decimals: a.Scale, perSecond: int64(math.Pow10(a.Scale))}
	if a.UTC {
		c.zone = "Z"
	}
	return c
}

// divide rounds down, so that the rest is never negative.
func divide(n, by int64) (quotient, rest int64) {
	if quotient, rest = n/by, n%by; rest < 0 {
		return quotient - 1, rest + by
	}
	return quotient, rest
}

func appendDate(dst []byte, days int64) []byte {
	year, month, day := time.Unix(days*secondsPerDay, 0).UTC().Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year), 10)
	} else {
		dst = appendDigits(dst, uint64(year), 4)
	}
	return append(dst, '-', byte('0'+month/10), byte('0'+month%10), '-', byte('0'+day/10), byte('0'+day%10))
}

// appendDateValue takes the largest number for infinity, as DuckDB writes it.
func appendDateValue(dst, value []byte) []byte {
	days := integerOf(value)
	if days == math.MaxInt32 || days == -math.MaxInt32 {
		return appendInfinity(dst, days < 0)
	}
	return appendDate(dst, days)
}

func (c clock) appendTime(dst, value []byte) []byte {
	ticks := integerOf(value)
	perHour := 3600 * c.perSecond
	hours, rest := ticks/perHour, ticks%perHour
	if ticks >= 0 && hours < 100 {
		return c.appendTicks(dst, ticks)
	}
	// Some writers keep durations in such a column.
	if ticks < 0 {
		dst, hours, rest = append(dst, '-'), -hours, -rest
	}
	dst = fmt.Appendf(dst, "%02d", hours)
	return append(dst, c.appendTicks(nil, rest)[len("00"):]...)
}

func (c clock) appendTicks(dst []byte, ticks int64) []byte {
	seconds := uint32(ticks / c.perSecond)
	h, m, s := byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
	dst = append(dst, '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10, '.')
	return append(appendDigits(dst, uint64(ticks), c.decimals), c.zone...)
}

func (c clock) appendTimestamp(dst, value []byte) []byte {
	ticks := integerOf(value)
	// In nanoseconds, DuckDB's infinity is a time in 2262 that others use as such.
	if c.decimals < 9 && (ticks == math.MaxInt64 || ticks == -math.MaxInt64) {
		return appendInfinity(dst, ticks < 0)
	}
	days, ticks := divide(ticks, secondsPerDay*c.perSecond)
	return c.appendTicks(append(appendDate(dst, days), 'T'), ticks)
}

// appendInt96 prints the timestamps of Spark and Impala: nanoseconds, and a Julian day.
func appendInt96(dst, value []byte) []byte {
	const julianDayOf1970 = 2_440_588
	days, ticks := divide(integerOf(value[:8]), secondsPerDay*1e9)
	days += integerOf(value[8:]) - julianDayOf1970
	return clock{decimals: 9, perSecond: 1e9}.appendTicks(append(appendDate(dst, days), 'T'), ticks)
}

// appendInterval prints months, days and milliseconds as an ISO 8601 duration.
func appendInterval(dst, value []byte) []byte {
	part := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(value[4*i:])) }
	dst = append(strconv.AppendUint(append(dst, 'P'), part(0), 10), 'M')
	dst = append(strconv.AppendUint(dst, part(1), 10), "DT"...)
	dst = append(strconv.AppendUint(dst, part(2)/1000, 10), '.')
	return append(appendDigits(dst, part(2), 3), 'S')
}
