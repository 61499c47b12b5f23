package cli

import (
	"math"
	"os"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop"
	"github.com/mrstream/mrstream/internal/text"
)

func isHadoopOption(word string) bool {
	return strings.HasPrefix(word, "-D") || slices.ContainsFunc(hadoop.Options(), func(o hadoop.Option) bool { return word == "-"+o.Name })
}

func namesOf(flags []flag) (names []string) {
	for _, f := range flags {
		names = append(names, f.name)
	}
	return names
}

func (s subcommand) unknownFlag(given string) error {
	names := namesOf(s.flags())
	bare := strings.TrimLeft(given, "-")
	describesJob, meant := slices.Contains(names, "mapper"), closest(bare, append(names, "help", "help-all"))
	switch {
	case describesJob && isHadoopOption(given) && meant == bare:
		return usagef("%s is Hadoop's spelling; write --%s, or give the whole command line to mrstream streaming", given, meant)
	case describesJob && isHadoopOption(given):
		return usagef("%s is an option of Hadoop's; mrstream streaming runs such a command line unchanged", given)
	case bare == "input" || bare == "i":
		return usagef("unknown flag %s; inputs need none, as in mrstream %s FILE (see mrstream %[2]s --help)", given, s.name)
	case len(given) > 2 && slices.ContainsFunc(s.flags(), func(f flag) bool { return f.short == given[1:2] }) && meant == "":
		return usagef("unknown flag %s; if you mean %s, put a space after it (see mrstream %s --help)", given, given[:2], s.name)
	case meant != "":
		return usagef("unknown flag %s; did you mean --%s? See mrstream %s --help", given, meant, s.name)
	}
	return usagef("unknown flag %s; see mrstream %s --help", given, s.name)
}

func unknownCommand(given string) error {
	if isHadoopOption(given) || slices.Contains([]string{"hadoop", "mapred", "jar"}, given) {
		return usagef("%s belongs to a Hadoop command line; start it with mrstream streaming", given)
	}
	if strings.HasPrefix(given, "-") {
		return usagef("a command comes before %s, as in mrstream run; see mrstream --help", given)
	}
	if meant := closest(given, commandNames()); meant != "" {
		return usagef("unknown command %q; did you mean mrstream %s?", given, meant)
	}
	if _, err := os.Stat(given); err == nil {
		return usagef("unknown command %q; did you mean mrstream run %s?", given, text.ShellWord(given))
	}
	return usagef("unknown command %q; see mrstream --help", given)
}

// closest returns the name that a word is a slip of, or else the shortest that it starts, or
// that it only adds an ending to. It returns "" if none is near.
func closest(word string, names []string) (best string) {
	word = strings.ReplaceAll(strings.ToLower(word), "_", "-")
	least := math.MaxInt
	for _, name := range names {
		if slips, near := text.Slips(word, name, "-"); near && slips < least {
			best, least = name, slips
		}
	}
	// Of the names that a word cuts short, the earliest is the most used: --map is --mapper sooner than --maps.
	if best != word && best != "" && strings.HasPrefix(best, word) {
		return names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, word) })]
	}
	if best != "" {
		return best
	}
	for _, name := range names {
		ending, extends := strings.CutPrefix(word, name)
		isNear := len(word) >= 3 && strings.HasPrefix(name, word) || extends && len(name) >= 4 && len(strings.TrimPrefix(ending, "-")) <= 3
		if isNear && (best == "" || len(name) < len(best)) {
			best = name
		}
	}
	return best
}
