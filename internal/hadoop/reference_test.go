package hadoop

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readReference(t *testing.T) string {
	content, err := os.ReadFile("../../docs/hadoop-reference.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestReferenceHasEachPropertyAndNoOther(t *testing.T) {
	_, section, _ := strings.Cut(readReference(t), "\n## Properties\n")
	section, _, _ = strings.Cut(section, "\n## ")
	unlisted := maps.Clone(properties)
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)`(?:<br>`([^`]+)`)? \\|([^|]*)\\|").FindAllStringSubmatch(section, -1) {
		name, oldName, preset := row[1], row[2], strings.ReplaceAll(strings.Trim(row[3], " `"), "a tab", tab)
		switch p := unlisted[name]; {
		case p == nil:
			t.Errorf("%s is listed twice, or is no property", name)
		case p.name != name || p.oldName != oldName || p.preset != preset:
			t.Errorf("%s is listed with the old name %q and the default %q; want %s, %q and %q", name, oldName, preset, p.name, p.oldName, p.preset)
		}
		delete(unlisted, name)
		delete(unlisted, oldName)
	}
	for name := range unlisted {
		t.Errorf("the reference lacks %s", name)
	}
}

func keys[V any](table map[string]V) []string { return slices.Collect(maps.Keys(table)) }

func TestReferenceHasEachOptionAndClass(t *testing.T) {
	reference := readReference(t)
	names := slices.Concat(keys(inputFormats), keys(outputFormats), keys(partitioners), keys(comparators), keys(mapperClasses), keys(reducerClasses))
	for _, o := range Options() {
		names = append(names, "-"+o.Name)
	}
	for _, name := range names {
		if !strings.Contains(reference, "`"+name+"`") {
			t.Errorf("the reference lacks %s", name)
		}
	}
}
