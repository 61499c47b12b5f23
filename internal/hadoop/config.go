package hadoop

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// flagPrefix starts the properties that stand for flags of mrstream run.
const flagPrefix = "mrstream."

// configure gathers the properties from all the options that set them, weakest first.
func (b *builder) configure() {
	b.settings = map[string]string{}
	b.set(userName.name, os.Getenv("USER"))
	final := map[string]bool{}
	for _, path := range slices.Concat(b.args["conf"], b.args["additionalconfspec"][:min(1, len(b.args["additionalconfspec"]))]) {
		if err := b.readConfiguration(path, final); err != nil {
			b.failf("cannot read the configuration %s: %w", path, err)
		}
	}
	b.setFromOption("fs", fileSystem)
	for _, setting := range b.args["D"] {
		if name, value, ok := strings.Cut(setting, "="); ok {
			b.set(name, value)
		} else {
			b.warnf("-D %s is ignored, since it has no =; write -D NAME=VALUE", setting)
		}
	}
	b.setFromOption("dfs", fileSystem)
	for _, setting := range b.args["jobconf"] {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			b.failf("-jobconf %s has no =; write -jobconf NAME=VALUE", setting)
		}
		b.set(name, value)
	}
	b.setFromOption("io", mapStreams.input, mapStreams.output, reduceStreams.input, reduceStreams.output)
	b.setFromOption("partitioner", partitionerClass)
	if b.args.has("inputreader") {
		class, rest, _ := strings.Cut(b.args.value("inputreader"), ",")
		b.set(readerClass.name, class)
		for setting := range strings.SplitSeq(rest, ",") {
			name, value, _ := strings.Cut(setting, "=")
			b.set(readerPrefix+name, value)
		}
	}
	if count := b.args.value("numReduceTasks"); b.args.has("numReduceTasks") {
		if n, err := strconv.ParseInt(count, 10, 32); err != nil || n < 0 {
			b.failf("-numReduceTasks %s: give a whole number, 0 or more", count)
		}
		b.set(reduces.name, count)
	}
	if b.args.value("reducer") == "NONE" {
		b.set(reduces.name, "0")
	}
	b.checkSettings()
}

// set unsets a property whose value is empty.
func (b *builder) set(name, value string) {
	if name = currentName(strings.TrimSpace(name)); value == "" || name == "" {
		delete(b.settings, name)
	} else {
		b.settings[name] = value
	}
}

func (b *builder) setFromOption(option string, targets ...*property) {
	for _, p := range targets {
		if b.args.has(option) {
			b.set(p.name, b.args.value(option))
		}
	}
}

// readConfiguration leaves alone what an earlier file has marked as final.
func (b *builder) readConfiguration(uri string, final map[string]bool) error {
	path, err := localPath(uri)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file struct {
		XMLName    xml.Name   `xml:"configuration"`
		Includes   []struct{} `xml:"include"`
		Properties []struct {
			Name      string `xml:"name"`
			Value     string `xml:"value"`
			Final     string `xml:"final"`
			NameAttr  string `xml:"name,attr"`
			ValueAttr string `xml:"value,attr"`
		} `xml:"property"`
	}
	if err := xml.Unmarshal(content, &file); err != nil {
		return fmt.Errorf("it is not a <configuration> in UTF-8 XML: %w", err)
	}
	if len(file.Includes) > 0 {
		return errors.New("xi:include is not supported; give each file a -conf of its own")
	}
	for _, p := range file.Properties {
		if name := currentName(strings.TrimSpace(cmp.Or(p.Name, p.NameAttr))); !final[name] {
			b.set(name, cmp.Or(p.Value, p.ValueAttr))
			final[name] = strings.TrimSpace(p.Final) == "true"
		}
	}
	return nil
}

func (b *builder) checkSettings() {
	for _, name := range slices.Sorted(maps.Keys(b.settings)) {
		p := properties[name]
		if flag, ok := strings.CutPrefix(name, flagPrefix); ok {
			b.Flags = append(b.Flags, Flag{flag, b.expand(b.settings[name])})
		} else if p == nil {
			if meant := nearestProperty(name); meant != "" {
				b.warnf("the property %s has no effect; did you mean %s?", name, meant)
			}
		} else if p.traits&whole != 0 {
			b.number(p, math.MinInt64, math.MaxInt64)
		}
	}
	if uri := strings.TrimSpace(b.text(fileSystem)); uri != "local" && !strings.HasPrefix(uri, "file:") {
		b.failf("the file system %s is not supported; %s", uri, supportedPaths)
	}
}

// nearestProperty returns the known name that this one misses by its case, a letter or two,
// one dropped word, or mapred in the place of mapreduce.
func nearestProperty(name string) (nearest string) {
	simplify := func(name string) string { return strings.Replace(strings.ToLower(name), "mapreduce.", "mapred.", 1) }
	name = simplify(name)
	best := math.MaxInt
	for _, known := range slices.Sorted(maps.Keys(properties)) {
		simple, distance := simplify(known), math.MaxInt
		allowed := min(len(simple)/10, 2)
		if len(name) <= len(simple)+allowed {
			distance = smetrics.WagnerFischer(name, simple, 1, 1, 1)
		}
		if distance < best && (distance <= allowed || dropsOneWord(simple, name)) {
			nearest, best = known, distance
		}
	}
	return nearest
}

// dropsOneWord ignores names so short that the rest could be anybody's.
func dropsOneWord(full, short string) bool {
	words := strings.Split(full, ".")
	for i := range words {
		if len(words) > 4 && strings.Join(slices.Concat(words[:i], words[i+1:]), ".") == short {
			return true
		}
	}
	return false
}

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
