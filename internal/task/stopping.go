package task

import (
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
)

// stopsEarly matches the usual ways to ask for only the start of an input.
var stopsEarly = regexp.MustCompile(`(?s)(^|[\s|;&(/'"])(` + strings.Join([]string{
	`head($|[\s|;&)'"])`,
	`[ef]?grep\s([^|]*\s)?(-[a-zA-Z]*[mqlL]|--max-count|--quiet|--files-with)`,
	`[gmn]?awk\s.*\b(exit|nextfile)\b`,
	`g?sed\s(.*[^a-zA-Z-])?[qQ]($|[\s;}'"])`,
}, "|") + `)`)

// meansToStop reports whether a mapper that leaves input unread does so on purpose: its command
// says so, or it opens the task's one whole file for itself. What a script intends cannot be told.
func meansToStop(command string, splits []format.Split) bool {
	isWholeFile := len(splits) == 1 && !splits[0].IsDecoded() && splits[0].Length == splits[0].File.Size
	return stopsEarly.MatchString(command) || isWholeFile && strings.Contains(command, "map_input_file")
}
