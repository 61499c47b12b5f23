package fields

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A step of a path is an object's member or, if index is not negative, an array's element.
type step struct {
	name  string
	index int
}

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	plainName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	pathStep  = regexp.MustCompile(`^(?:\.([\pL_][\pL\pN_]*)|\.(` + jsonString + `)|\.?\[(` + jsonString + `)\]|\.?\[([0-9]{1,9})\])`)
)

// parsePath reads the path at the start of text. A dot by itself is the whole value.
func parsePath(text string) (steps []step, rest string, err error) {
	for rest = text; ; {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			break
		}
		next := step{name: match[1], index: -1}
		if quoted := match[2] + match[3]; quoted != "" && json.Unmarshal([]byte(quoted), &next.name) != nil {
			return nil, "", fmt.Errorf("%s is not a JSON string", quoted)
		}
		if match[4] != "" {
			next.index, _ = strconv.Atoi(match[4]) // The pattern admits only numbers.
		}
		steps, rest = append(steps, next), rest[len(match[0]):]
	}
	if steps == nil {
		rest = strings.TrimPrefix(rest, ".")
	}
	return steps, rest, nil
}

// Members returns the names that a path starts with, up to its first index.
func (r Ref) Members() (names []string) {
	steps, _, _ := parsePath(r.Path)
	for i := 0; i < len(steps) && steps[i].index < 0; i++ {
		names = append(names, steps[i].name)
	}
	return names
}

// PathTo returns the path of a top-level member.
func PathTo(name string) string {
	if plainName.MatchString(name) {
		return "." + name
	}
	return "." + string(AppendJSONString(nil, name))
}

// AppendJSONString appends text as a JSON string.
func AppendJSONString(dst []byte, text string) []byte {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Strings always encode.
	return append(dst, strings.TrimSuffix(quoted.String(), "\n")...)
}

// titleOf returns the name that a path gives a result, such as user.id.
func titleOf(path string) (title string) {
	steps, _, _ := parsePath(path)
	for i, s := range steps {
		switch {
		case s.index >= 0:
			title += fmt.Sprintf("[%d]", s.index)
		case i > 0:
			title += "." + s.name
		default:
			title = s.name
		}
	}
	if steps == nil {
		return "value"
	}
	return title
}
