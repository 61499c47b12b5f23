package hadoop

import (
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/site"
)

// flagPrefix starts the properties that stand for flags of mrstream run.
const flagPrefix = "mrstream."

// configure gathers the properties from all the options that set them, weakest first.
func (b *builder) configure() {
	b.settings = map[string]string{}
	b.set(userName.name, os.Getenv("USER"))
	final := map[string]bool{}
	files := b.args["conf"]
	if b.args.has("additionalconfspec") {
		files = append(files, b.args.value("additionalconfspec"))
	}
	for _, path := range files {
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
	entries, err := site.Read(path)
	if err != nil {
		return err
	}
	for _, p := range entries {
		if name := currentName(p.Name); !final[name] {
			b.set(name, p.Value)
			final[name] = p.Final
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
}
