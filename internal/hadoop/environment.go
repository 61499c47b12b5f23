package hadoop

import (
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/text"
)

var notInVariableName = regexp.MustCompile(`[^A-Za-z0-9]`)

// environment returns the properties and -cmdenv as variables, the strongest last.
// The flags of mrstream stay out, so that changing them costs a resumed job nothing.
func (b *builder) environment() (env []string) {
	values := maps.Clone(b.settings)
	for _, p := range properties {
		if p.traits&announced != 0 && !b.isSet(p) {
			values[p.name] = p.preset
		}
	}
	limit := b.integer(truncateLimit, math.MinInt32)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.HasPrefix(name, flagPrefix) {
			continue
		}
		value := b.expand(values[name])
		if limit >= 0 {
			value = text.Head(value, limit)
		}
		env = append(env, notInVariableName.ReplaceAllString(name, "_")+"="+value)
	}
	env = append(env, "HADOOP_ROOT_LOGGER=")
	for _, setting := range b.args["cmdenv"] {
		switch name, _, ok := strings.Cut(setting, "="); {
		case !ok || name == "":
			b.warnf("-cmdenv %s is ignored; write -cmdenv NAME=VALUE", setting)
		case name == "TMPDIR":
			b.warnf("-cmdenv TMPDIR is ignored, as in Hadoop; set TMPDIR for mrstream itself")
		default:
			env = append(env, b.expand(setting))
		}
	}
	if os.Getenv("TMPDIR") == "" {
		env = append(env, "TMPDIR="+os.TempDir())
	}
	return env
}
