package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

func manCommand() subcommand {
	return subcommand{
		name: "man", summary: "print the manual page", examples: []string{"mrstream man >mrstream.1 && man ./mrstream.1"},
		action: func(context.Context, *invocation) error { return printText(manual()) },
	}
}

// roff keeps text from being read as a request, and keeps its dashes and quotes fit to paste.
func roff(s string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(s)
}

func manual() string {
	var page strings.Builder
	fmt.Fprintf(&page, manualHead, currentVersion(), tagline)
	// A flag is described under the first command that has it.
	var described []string
	for _, s := range listedCommands() {
		fmt.Fprintf(&page, ".SS %s\n%s\n", roff(strings.TrimSpace("mrstream "+s.name+" "+s.operands)), roff(sentence(s.summary)))
		if len(s.examples) > 0 {
			page.WriteString(".PP\n.nf\n")
			for _, example := range s.examples {
				fmt.Fprintln(&page, strings.ReplaceAll(roff(strings.TrimSuffix(wrapCommand(example), "\n")), "\n", "\n\\&"))
			}
			page.WriteString(".fi\n")
		}
		var shared []string
		for _, group := range s.groups {
			heading := ".PP\n.I " + group.title + "\n"
			for _, f := range group.flags {
				names := strings.Join(s.spellings(f), ", ")
				if slices.Contains(described, names+f.usage) {
					shared = append(shared, "--"+f.name)
					continue
				}
				fmt.Fprintf(&page, "%s.TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", heading, roff(names), roff(f.value), roff(f.usage))
				heading, described = "", append(described, names+f.usage)
			}
		}
		if shared != nil {
			fmt.Fprintf(&page, ".PP\nAs above: %s.\n", roff(strings.Join(shared, ", ")))
		}
	}
	return page.String() + manualTail
}

const manualHead = `.TH MRSTREAM 1 "" "mrstream %s" "User Commands"
.nh
.ad l
.SH NAME
mrstream \- %s
.SH SYNOPSIS
.B mrstream
.I command
.RI [ arguments ]
.br
.B mrstream
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
.B mrstream
cuts its input into splits and runs a mapper on each, several at once.
It sorts the lines that they print by key, which is the text before the first tab,
and runs a reducer on each partition of them.
Mappers and reducers are commands that read standard input and write standard output.
.PP
An input is a file, a folder, a glob, a FIFO or
.BR \- ;
with none, standard input is read.
Flags and inputs come in any order.
Results go to standard output unless
.B \-o
is given, and all else goes to standard error.
A
.I SIZE
is written as 4096, 64M or 1.5G, in powers of 1024.
.SH COMMANDS
`

const manualTail = `.SH ENVIRONMENT
.TP
.B NO_COLOR
If set and not empty, nothing is coloured.
.TP
.B TERM
If it is
.BR dumb ,
progress is an occasional plain line.
.TP
.B TMPDIR
Holds the work folder of a job that prints its results.
.SH EXIT STATUS
.TP
.B 0
The job is complete.
.TP
.B 1
The job failed, or its report could not be written.
.TP
.B 2
Bad usage, or a problem that was found before any task ran.
.TP
.BI 128+ N
Signal
.I N
ended the job.
.PP
.B mrstream streaming
exits with Hadoop's statuses.
.SH SEE ALSO
.BR sort (1),
.BR awk (1)
`
