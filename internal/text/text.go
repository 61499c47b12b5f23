// Package text words the numbers, sizes and user text that appear in messages.
package text

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Printable escapes whatever a terminal would act on instead of showing. Tabs stay.
func Printable(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// Excerpt returns the start of a record in quotes, with tabs and line ends visible.
func Excerpt(record []byte) string {
	const most = 120
	if len(record) > most {
		return strconv.Quote(string(record[:most])) + "..."
	}
	return strconv.Quote(string(record))
}

var plainWord = regexp.MustCompile(`^[\w./:,@%+=-]+$`)

// ShellWord quotes s, if it needs that, for a command that the user may paste.
func ShellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Number returns n with thousands separators.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count returns "1 record" or "2,000 records".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Size returns "1.5 MiB".
func Size[N int | int64](bytes N) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// SizeFlag returns a size as a flag takes it, rounded up to whole mebibytes.
func SizeFlag(bytes int64) string { return fmt.Sprintf("%dM", (bytes+1<<20-1)>>20) }

// Duration rounds d to what a person cares to read.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

var sizePattern = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?b)?|b)?$`)

// ParseSize reads "4096", "64M" or "1.5GiB". Every unit is a power of 1024.
func ParseSize(s string) (int64, error) {
	match := sizePattern.FindStringSubmatch(s)
	if match != nil {
		size, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		if match[2] != "" {
			size = math.Ldexp(size, 10*(1+strings.Index("kmgt", strings.ToLower(match[2]))))
		}
		if size >= 1 && size < 1<<60 {
			return int64(size), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size; write one such as 4096, 64M or 1.5G", s)
}
