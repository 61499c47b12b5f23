package hadoop

import (
	"cmp"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
)

func (b *builder) isSet(p *property) bool { return b.settings[p.name] != "" }

func (b *builder) text(p *property) string {
	return cmp.Or(b.expand(b.settings[p.name]), p.preset)
}

// boolean takes anything but true and false for no value at all.
func (b *builder) boolean(p *property, otherwise bool) bool {
	switch value := strings.ToLower(strings.TrimSpace(b.text(p))); value {
	case "true", "false":
		return value == "true"
	case "":
	default:
		b.warnf("%s=%s is neither true nor false, so it is taken as %t", p, b.text(p), otherwise)
	}
	return otherwise
}

func (b *builder) enabled(p *property) bool { return b.boolean(p, p.preset == "true") }

// number returns least after a failure.
func (b *builder) number(p *property, least, most int64) int64 {
	digits, base := strings.ToLower(strings.TrimSpace(b.text(p))), 10
	if strings.HasPrefix(strings.TrimPrefix(digits, "-"), "0x") {
		digits, base = strings.Replace(digits, "0x", "", 1), 16
	}
	switch n, err := strconv.ParseInt(digits, base, 64); {
	case err != nil:
		b.failf("%s=%s: give a whole number, with no unit", p, b.text(p))
	case n < least:
		b.failf("%s must be at least %d, not %d", p, least, n)
	case n > most:
		b.failf("%s can be at most %d, not %d", p, most, n)
	default:
		return n
	}
	return least
}

func (b *builder) integer(p *property, least int) int {
	return int(b.number(p, int64(least), math.MaxInt32))
}

var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// An expansion past these limits is taken for a loop.
const (
	maxReferences = 200
	maxExpansion  = 1 << 20
)

// expand replaces ${name} and ${env.NAME}. A name that is unknown, or whose value
// holds that very reference, stays as written.
func (b *builder) expand(text string) string {
	expanded := text
	for range maxReferences {
		before := expanded
		for _, at := range reference.FindAllStringIndex(expanded, -1) {
			written := expanded[at[0]:at[1]]
			if value, ok := b.lookUp(written[2 : len(written)-1]); ok && !strings.Contains(value, written) {
				expanded = expanded[:at[0]] + value + expanded[at[1]:]
				break
			}
		}
		if expanded == before {
			return expanded
		}
		if len(expanded) > len(text)+maxExpansion {
			break
		}
	}
	b.failf("the ${...} references in %q form a loop, or are too many", text)
	return text
}

// javaProperties are the system properties that people refer to, and the variables with their values.
var javaProperties = map[string]string{"user.name": "USER", "user.home": "HOME", "user.dir": "PWD"}

func (b *builder) lookUp(name string) (string, bool) {
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		if variable, fallback, ok := strings.Cut(variable, ":-"); ok {
			return cmp.Or(os.Getenv(variable), fallback), true
		}
		variable, fallback, hasFallback := strings.Cut(variable, "-")
		if value, ok := os.LookupEnv(variable); ok {
			return value, true
		}
		return fallback, hasFallback
	}
	value := cmp.Or(b.settings[currentName(name)], os.Getenv(javaProperties[name]))
	if p := properties[name]; p != nil && p.traits&announced != 0 {
		value = cmp.Or(value, p.preset)
	}
	return value, value != ""
}
