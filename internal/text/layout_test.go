package text

import (
	"strings"
	"testing"
)

func TestLayout(t *testing.T) {
	for _, c := range [][2]string{
		{Head("héllo", 2), "hé"},
		{Head("hé", 5), "hé"},
		{Head("hé", 0), ""},
		{strings.Join(Fill("aa bb  cc give 'a b c', it's d", 5), "|"), "aa bb|cc|give|'a b c',|it's|d"},
		{Rows("said", 6, "a", "\x1b"), "  said   a\n         \\x1b\n"},
		{Rows("said", 6), ""},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
