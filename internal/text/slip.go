package text

import (
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// Slips counts the typing mistakes that turn a name into what was typed, and reports
// whether they are few enough for that name to have been meant. The parts between
// separators are judged one by one, so that part-size is no slip of split-size.
func Slips(typed, name, separator string) (count int, near bool) {
	if len(typed) > len(name)+maxSlips {
		return 0, false
	}
	typedWords, words := strings.Split(typed, separator), strings.Split(name, separator)
	if len(typedWords) != len(words) {
		count = edits(strings.Join(typedWords, ""), strings.Join(words, "")) + 1
		return count, count <= maxSlips && len(typed) > shortWord
	}
	for i, word := range words {
		n := edits(typedWords[i], word)
		if !isSlip(typedWords[i], word, n) {
			return 0, false
		}
		count += n
	}
	return count, count <= maxSlips
}

const (
	maxSlips = 2
	// One other letter in a word of up to shortWord letters mostly makes another word.
	shortWord = 4
	// A word of longWord letters is still known after two mistakes.
	longWord = 8
)

func isSlip(typed, word string, edits int) bool {
	switch {
	case edits == 0:
		return true
	case edits > 1:
		return edits == 2 && len(word) >= longWord
	case len(typed) != len(word):
		return len(typed) > 1
	}
	return len(word) > shortWord || hasSameLetters(typed, word) || len(word) > 2 && hasLikeLetter(typed, word)
}

// edits counts two letters that changed places as one mistake.
func edits(a, b string) int {
	n := smetrics.WagnerFischer(a, b, 1, 1, 1)
	if n == 2 && hasSameLetters(a, b) {
		return 1
	}
	return n
}

func hasSameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// hasLikeLetter reports whether two words that differ in one letter have two vowels
// there, or neighbours on the keyboard.
func hasLikeLetter(a, b string) bool {
	const keyboard = "qwertyuiop asdfghjkl zxcvbnm"
	i := 0
	for a[i] == b[i] {
		i++
	}
	x, y := a[i:i+1], b[i:i+1]
	return strings.Trim(x+y, "aeiou") == "" || strings.Contains(keyboard, x+y) || strings.Contains(keyboard, y+x)
}
