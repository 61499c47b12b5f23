package cli

import (
	"os"
	"syscall"

	"golang.org/x/term"
)

// Styles, as the terminal numbers them.
const (
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "33"
)

// onTerminal reports whether stderr understands escape sequences.
func onTerminal() bool { return term.IsTerminal(syscall.Stderr) && os.Getenv("TERM") != "dumb" }

// paint styles a piece of text for stderr.
func paint(style, s string) string {
	if os.Getenv("NO_COLOR") != "" || !onTerminal() {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[m"
}
