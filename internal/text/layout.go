package text

import (
	"fmt"
	"regexp"
	"strings"
)

// Head returns the first n characters of s.
func Head(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[:i]
		}
		n--
	}
	return s
}

var wordOrQuote = regexp.MustCompile(`'[^']*'\S*|\S+`)

// Fill breaks words into lines of up to width bytes. What is in single quotes stays whole, to be pasted.
func Fill(words string, width int) (lines []string) {
	for _, word := range wordOrQuote.FindAllString(words, -1) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// LabelWidth is that of the rows in which a failure is told.
const LabelWidth = 8

// Rows returns an indented, printable line for each value, with the label before the first.
func Rows(label string, width int, values ...string) string {
	var rows strings.Builder
	for _, value := range values {
		fmt.Fprintf(&rows, "  %-*s %s\n", width, label, Printable(value))
		label = ""
	}
	return rows.String()
}
