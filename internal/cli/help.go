package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

const (
	helpWidth = 80
	// helpHeight is one tall screen. A longer help describes only the everyday flags.
	helpHeight = 48

	tagline = "MapReduce for scripts: map, sort and reduce with any program that reads lines"
)

var everydayFlags = []string{
	"mapper", "combiner", "reducer", "key", "sort", "separator", "reducers", "then",
	"output", "overwrite", "report", "quiet", "jobs", "memory",
}

func overview() string {
	var help strings.Builder
	fmt.Fprintf(&help, `Usage: mrstream COMMAND [arguments]
%s.

Examples:
  mrstream run books -m 'python3 words.py' -r 'awk -f sum.awk' -o counts
  cut -f3 visits.tsv | mrstream run -r @count
  mrstream streaming -input logs -output out -mapper ./m.py -reducer ./r.py

Commands:
`, tagline)
	for _, s := range listedCommands() {
		help.WriteString(wrap(fmt.Sprintf("  %-11s ", s.name), s.summary))
	}
	return help.String() + "\nmrstream COMMAND --help shows its flags, and mrstream --version the version.\n"
}

// help shows every flag by name, and describes them all if asked to or if they fit.
func (s subcommand) help(all bool) string {
	full := s.helpDescribing(func(flag) bool { return true })
	if all && s.listsVariables {
		return full + variablesHelp()
	}
	if all || strings.Count(full, "\n") <= helpHeight {
		return full
	}
	rest := "every flag"
	if s.listsVariables {
		rest += ", and the task variables"
	}
	// A flag that is the command's own is one that its users need.
	return s.helpDescribing(func(f flag) bool {
		return slices.Contains(everydayFlags, f.name) || len(flagsNamed(f.name)) == 0
	}) + fmt.Sprintf("mrstream %s --help-all describes %s.\n", s.name, rest)
}

func (s subcommand) helpDescribing(described func(flag) bool) string {
	var help strings.Builder
	help.WriteString(wrap("Usage: ", strings.TrimSpace("mrstream "+s.name+" "+s.operands)) + wrap("", sentence(s.summary)))
	if len(s.examples) > 0 {
		help.WriteString("\nExamples:\n")
	}
	for _, example := range s.examples {
		help.WriteString(wrapCommand(example))
	}
	column := 0
	for _, f := range s.listedFlags() {
		if described(f) {
			column = max(column, len(f.synopsis()))
		}
	}
	var byName string
	for _, group := range s.groups {
		var rows string
		var others []string
		for _, f := range group.flags {
			if described(f) {
				rows += wrap(fmt.Sprintf("  %-*s  ", column, f.synopsis()), f.usage)
			} else {
				others = append(others, "--"+f.name)
			}
		}
		if rows != "" {
			help.WriteString("\n" + group.title + ":\n" + rows)
		}
		if others != nil {
			byName += wrap(fmt.Sprintf("  %-10s ", strings.TrimSuffix(group.title, " flags")), strings.Join(others, " "))
		}
	}
	if byName != "" {
		help.WriteString("\nMore flags:\n" + byName)
	}
	return help.String()
}

func variablesHelp() string {
	column := 0
	for _, variable := range task.Variables {
		column = max(column, len(variable.Names[0]))
	}
	help := "\nTask variables, which scripts find in their environment:\n"
	var oldNames []string
	for _, variable := range task.Variables {
		help += wrap(fmt.Sprintf("  %-*s  ", column, variable.Names[0]), variable.Usage)
		oldNames = append(oldNames, variable.Names[1:]...)
	}
	return help + wrap("  ", "Hadoop's old names are set too: "+strings.Join(oldNames, ", ")+".")
}

func (f flag) synopsis() string {
	names := "    --" + f.name
	if f.short != "" {
		names = "-" + f.short + ", --" + f.name
	}
	return strings.TrimRight(names+" "+f.value, " ")
}

func sentence(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] + "." }

// wrap fills lines with words, under the first of them.
func wrap(lead, words string) string {
	indent := strings.Repeat(" ", len(lead))
	return lead + strings.Join(text.Fill(words, helpWidth-len(lead)), "\n"+indent) + "\n"
}

// wrapCommand breaks a long example before a flag outside quotes, so that it can still be pasted.
func wrapCommand(example string) string {
	line := "  " + example
	if len(line) > helpWidth {
		for at := helpWidth - 2; at > 2; at-- {
			if strings.HasPrefix(line[at:], " -") && strings.Count(line[:at], "'")%2 == 0 {
				return line[:at] + " \\\n" + wrapCommand(" "+line[at:])
			}
		}
	}
	return line + "\n"
}
