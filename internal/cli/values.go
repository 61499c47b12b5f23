package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// to returns the setter that parses a flag's value into a field.
func to[T any](parse func(string) (T, error), field func(*invocation) *T) func(*invocation, string) error {
	return func(in *invocation, value string) (err error) {
		*field(in), err = parse(value)
		return err
	}
}

// appendTo returns the setter of a flag that repeats.
func appendTo(field func(*invocation) *[]string) func(*invocation, string) error {
	return func(in *invocation, value string) error {
		*field(in) = append(*field(in), value)
		return nil
	}
}

func asGiven(value string) (string, error) { return value, nil }
func asSwitch(string) (bool, error)        { return true, nil }
func asCount(least int) func(string) (int, error) {
	return func(value string) (int, error) {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < int64(least) {
			return 0, fmt.Errorf("%q is not a whole number of at least %d, or is far too large", value, least)
		}
		return int(n), nil
	}
}

// asProcessors also takes thousandths as Kubernetes spells them.
func asProcessors(value string) (float64, error) {
	number, isThousandths := strings.CutSuffix(value, "m")
	n, err := strconv.ParseFloat(number, 64)
	if isThousandths {
		n /= 1000
	}
	if err != nil || !(n > 0) {
		return 0, fmt.Errorf("%q is not a number above 0, such as 2, 0.5 or 500m", value)
	}
	return n, nil
}

func asDuration(value string) (time.Duration, error) {
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration; write one such as 90s, 10m or 1h30m", value)
	}
	return d, nil
}

// asEscaped reads \t, \n, \r, \0, \x01, \001 and \\. A backslash by itself stands for one.
func asEscaped(value string) (string, error) {
	var out []byte
	for value != "" {
		if value[0] != '\\' || value == `\` {
			out, value = append(out, value[0]), value[1:]
			continue
		}
		r, isRune, rest, err := strconv.UnquoteChar(value, 0)
		switch {
		case err != nil && strings.HasPrefix(value, `\0`):
			out, rest = append(out, 0), value[2:]
		case err != nil:
			return "", fmt.Errorf(`unknown escape at %s; use \t, \n, \r, \0, \xHH, or \\ for a backslash`, value)
		case isRune:
			out = append(out, string(r)...)
		default:
			out = append(out, byte(r))
		}
		value = rest
	}
	return string(out), nil
}
