package format

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
)

// A CSVSign is evidence that a file's lines are not all records of the same kind, and so
// that reading it as text can go wrong. Many files that are named as CSV have none.
type CSVSign string

// The signs.
const (
	HasHeader      CSVSign = "header"
	HasQuotedLines CSVSign = "quoted-lines"
)

const (
	// A head with fewer lines than enoughRows is read on to wideHeadSize.
	enoughRows   = 24
	wideHeadSize = 128 << 10
)

// mayBeCSV reports whether a job reads a file as lines of text, though its name says that it is CSV.
func (o Options) mayBeCSV(file File) bool {
	if o.Format != "" || o.ByName || o.Listing || o.Delimiter != "" || o.Multiline != (Multiline{}) || file.Format != Text {
		return false
	}
	suffix := innerSuffix(file.Path)
	return suffix == ".csv" || suffix == ".tsv"
}

func csvSignIn(head []byte) CSVSign {
	head = bytes.TrimPrefix(head, []byte(record.ByteOrderMark))
	if len(head) >= codec.HeadSize-len(record.ByteOrderMark) {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	if firstRowDiffers(withoutComments(rowsOf(head))) {
		return HasHeader
	}
	var quotes quoteWatch
	if quotes.scan(head); quotes.found {
		return HasQuotedLines
	}
	return ""
}

// rowsOf cuts lines into fields at the separator that most of them have.
func rowsOf(lines []byte) [][]string {
	reader := csv.NewReader(bytes.NewReader(lines))
	reader.LazyQuotes, reader.FieldsPerRecord = true, -1
	most := 0
	for _, separator := range "\t,;|" {
		count := 0
		for line := range bytes.Lines(lines) {
			if bytes.ContainsRune(line, separator) {
				count++
			}
		}
		if count > most {
			reader.Comma, most = separator, count
		}
	}
	rows, _ := reader.ReadAll() // With those settings, any text has rows.
	return rows
}

// withoutComments drops the rows at the top that start with #, except for one that has a field
// for each of several columns, as a header does.
func withoutComments(rows [][]string) [][]string {
	data := slices.IndexFunc(rows, func(row []string) bool { return !strings.HasPrefix(row[0], "#") })
	if data <= 0 {
		return rows
	}
	width := len(rows[data])
	for width == 1 && data > 0 || len(rows[0]) != width {
		rows, data = rows[1:], data-1
	}
	return rows
}

// firstRowDiffers lets the columns vote on whether the first row is a header.
func firstRowDiffers(rows [][]string) bool {
	if len(rows) < 2 {
		return false
	}
	first, rest := rows[0], rows[1:]
	width := len(rest[0])
	if len(first) != width && len(rest) > 2 && !slices.ContainsFunc(rest, func(row []string) bool { return len(row) != width }) {
		return true
	}
	votes := 0
	for i, top := range first {
		var column []string
		for _, row := range rest {
			if i < len(row) && !isMissing(row[i]) {
				column = append(column, row[i])
			}
		}
		if len(column) > 0 && !isMissing(top) {
			votes += vote(top, column)
		}
	}
	return votes > 0
}

func isMissing(field string) bool {
	return slices.Contains([]string{"", "-", "?", "na", "n/a", "nan", "null", "none", `\n`}, strings.ToLower(strings.TrimSpace(field)))
}

var isNumber = regexp.MustCompile(`^\s*[-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?\s*$`).MatchString

// traits are what all of a column's values may have, and its name seldom does.
var traits = []func(string) bool{
	func(s string) bool { return strings.ContainsFunc(s, unicode.IsDigit) },
	func(s string) bool { return strings.IndexFunc(s, unicode.IsUpper) == 0 },
	func(s string) bool { return strings.ContainsAny(s, "@/.") },
	func(s string) bool { return strings.Contains(s, " ") },
}

// vote returns 1 if top is unlike the values below it, -1 if it is like them, and 0 if that cannot be told.
func vote(top string, column []string) int {
	lacks := func(trait func(string) bool) bool {
		return !trait(top) && !slices.ContainsFunc(column, func(value string) bool { return !trait(value) })
	}
	switch {
	case isNumber(top), slices.Contains(column, top):
		return -1
	case lacks(isNumber), len(column) > 2 && slices.ContainsFunc(traits, lacks):
		return 1
	}
	// A few values come again and again, and top is none of them. In a sorted column that would prove nothing.
	runs, distinct := len(slices.Compact(slices.Clone(column))), len(slices.Compact(slices.Sorted(slices.Values(column))))
	if runs >= 5*distinct || distinct == 1 && len(column) >= enoughRows {
		return 1
	}
	return 0
}
