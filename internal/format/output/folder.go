package output

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxName   = 255 // bytes, on common file systems
	keptStart = 200
)

// folderName returns the folder for a routed value. It is percent-encoded, and a % that
// two hex digits don't follow marks the names that are not, so no two values share one.
func folderName(value []byte) string {
	if len(value) == 0 {
		return "%empty"
	}
	var name []byte
	start := 0 // the longest that fits keptStart and ends at a character
	for at := 0; at < len(value) && len(name) <= maxName; {
		r, size := utf8.DecodeRune(value[at:])
		if isPlain(r, at == 0, at+size == len(value)) {
			name = append(name, value[at:at+size]...)
		} else {
			for _, c := range value[at : at+size] {
				name = fmt.Appendf(name, "%%%02X", c)
			}
		}
		if at += size; len(name) <= keptStart {
			start = len(name)
		}
	}
	if len(name) > maxName {
		sum := sha256.Sum256(value)
		return fmt.Sprintf("%s%%~%x", name[:start], sum[:16])
	}
	return string(name)
}

// isPlain reports whether a character can stand for itself. Jobs skip names that start
// with _ or a dot, commands take a - for a flag, and some file servers drop a last dot or space.
func isPlain(r rune, first, last bool) bool {
	switch r {
	case '_', '-':
		return !first
	case '.', ' ':
		return !first && !last
	}
	return strings.ContainsRune("=+@", r) || unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number)
}
