package fsshell

import (
	"fmt"
	"strings"
)

// A command is one row of the table from which come both parsing and help.
type command struct {
	// options has each in brackets, with N if it takes a value.
	name, options, operands string
	// least and most count the operands. A most of 0 is no limit.
	least, most int
	run         func(s *shell, operands []string) error
}

// Of these only -f has an effect. The others tune Hadoop's own copying.
const (
	putOptions = "[-f] [-d] [-l] [-t N] [-q N]"
	getOptions = "[-f] [-ignoreCrc] [-t N] [-q N]"
)

var commands = []command{
	{"cat", "[-ignoreCrc]", "PATH...", 1, 0, (*shell).cat},
	{"chgrp", "[-R]", "GROUP PATH...", 2, 0, (*shell).chgrp},
	{"chmod", "[-R]", "MODE PATH...", 2, 0, (*shell).chmod},
	{"chown", "[-R]", "[OWNER][:GROUP] PATH...", 2, 0, (*shell).chown},
	{"copyFromLocal", putOptions, "LOCAL... PATH", 1, 0, (*shell).put},
	{"copyToLocal", getOptions, "PATH... LOCAL", 1, 0, (*shell).get},
	{"count", "[-h]", "PATH...", 1, 0, (*shell).count},
	{"cp", "[-f] [-d] [-t N] [-q N]", "PATH... PATH", 2, 0, (*shell).cp},
	{"du", "[-s] [-h]", "[PATH...]", 0, 0, (*shell).du},
	{"get", getOptions, "PATH... LOCAL", 1, 0, (*shell).get},
	{"getmerge", "[-nl] [-skip-empty-file]", "PATH... LOCAL", 2, 0, (*shell).getmerge},
	{"head", "", "PATH", 1, 1, (*shell).head},
	{"ls", "[-C] [-d] [-h] [-R] [-t] [-S] [-r]", "[PATH...]", 0, 0, (*shell).ls},
	{"lsr", "", "[PATH...]", 0, 0, deprecated("ls -R", (*shell).ls)},
	{"mkdir", "[-p]", "PATH...", 1, 0, (*shell).mkdir},
	{"mv", "", "PATH... PATH", 2, 0, (*shell).mv},
	{"put", putOptions, "LOCAL... PATH", 1, 0, (*shell).put},
	{"rm", "[-f] [-r] [-R] [-skipTrash]", "PATH...", 1, 0, (*shell).rm},
	{"rmdir", "[--ignore-fail-on-non-empty]", "PATH...", 1, 0, (*shell).rmdir},
	{"rmr", "[-f] [-skipTrash]", "PATH...", 1, 0, deprecated("-rm -r", (*shell).rm)},
	{"stat", "", "[FORMAT] PATH...", 1, 0, (*shell).stat},
	{"tail", "", "PATH", 1, 1, (*shell).tail},
	{"test", "[-d] [-e] [-f] [-s] [-z]", "PATH", 1, 1, (*shell).test},
	{"text", "[-ignoreCrc]", "PATH...", 1, 0, (*shell).text},
	{"touchz", "", "PATH...", 1, 0, (*shell).touchz},
}

// deprecated makes an old name of a command with one option.
func deprecated(successor string, run func(*shell, []string) error) func(*shell, []string) error {
	return func(s *shell, operands []string) error {
		s.note(fmt.Sprintf("DEPRECATED: Please use '%s' instead.", successor))
		s.options[strings.Fields(successor)[1]] = true
		return run(s, operands)
	}
}

func usage(listed []command) string {
	text := "Usage: hadoop fs [-fs URI] [-D NAME=VALUE] [-conf FILE]\n"
	for _, c := range listed {
		text += "\t" + strings.Join(strings.Fields("-"+c.name+" "+c.options+" "+c.operands), " ") + "\n"
	}
	return text
}
