package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/text"
)

// An invocation is what a command line asks for.
type invocation struct {
	job      compile.Job
	operands []string
	quiet    bool
	reports  []string
	display  *display
	// warnings are about the command line, and count as the job's.
	warnings []string
	// lateInput is the first operand that stands among a later step's flags, as if that step read it.
	lateInput string
	// jobsStep is the first step that has --jobs, from 1.
	jobsStep int
	// sample is check's.
	sample int
	// saveInput and debug are replay's.
	saveInput string
	debug     bool
}

func (in *invocation) step() *compile.Step { return &in.job.Steps[len(in.job.Steps)-1] }

// screen returns the command's one display.
func (in *invocation) screen() *display {
	if in.display == nil {
		in.display = newDisplay(in.quiet)
	}
	return in.display
}

// announce shows what there is to say about the command line.
func (in *invocation) announce() {
	screen := in.screen()
	for _, warning := range in.warnings {
		screen.message(engine.Message{Level: engine.Warning, Text: warning})
	}
	if in.lateInput != "" {
		screen.message(engine.Message{Level: engine.Note, Text: text.ShellWord(in.lateInput) +
			" comes after --then, but feeds step 1, as every input does; a later step reads only the step before it." +
			" For a mapper of its own, use --map-for"})
	}
}

// A flag is one row of a command's table, from which come both parsing and help.
type flag struct {
	name, short string
	// value names the flag's value in help. A switch has none.
	value string
	usage string
	set   func(in *invocation, value string) error
	// perStep flags may be given again after --then; repeats ones at any time.
	perStep, repeats bool
}

type flagGroup struct {
	title string
	flags []flag
}

// A subcommand takes flags and operands in any order.
type subcommand struct {
	name, operands, summary string
	examples                []string
	// The unlisted flags are accepted, and left out of the help.
	groups, unlisted []flagGroup
	action           func(ctx context.Context, in *invocation) error
	// listsVariables ends --help-all with the task variables.
	listsVariables bool
	// foreign, if set, has a parser of its own, and the rest only describes it.
	foreign *cli.Command
}

// command leaves parsing to parse, because urfave/cli stops at the first operand,
// lets a repeated flag win silently, and has no notion of steps.
func (s subcommand) command() *cli.Command {
	if s.foreign != nil {
		return s.foreign
	}
	return &cli.Command{
		Name: s.name, SkipFlagParsing: true, HideHelp: true,
		Action: func(c *cli.Context) error {
			in, err := s.parse(c.Args().Slice())
			if asked, ok := errors.AsType[helpRequest](err); ok {
				return printText(s.help(asked.all))
			}
			if err != nil {
				return err
			}
			return s.action(c.Context, in)
		},
	}
}

// A helpRequest is parse's answer to --help and --help-all.
type helpRequest struct{ all bool }

func (helpRequest) Error() string { return "help was asked for" }

func flagsOf(groups []flagGroup) (flags []flag) {
	for _, group := range groups {
		flags = append(flags, group.flags...)
	}
	return flags
}

func (s subcommand) flags() []flag { return flagsOf(slices.Concat(s.groups, s.unlisted)) }

func (s subcommand) listedFlags() []flag { return flagsOf(s.groups) }

func (s subcommand) parse(args []string) (*invocation, error) {
	in := &invocation{job: compile.Job{Steps: []compile.Step{{}}}}
	seen := map[string]bool{}
	// An operand after --then misleads unless all operands are together, after the last step's flags.
	var afterThen string
	addOperand := func(operand string) {
		if len(in.job.Steps) > 1 && afterThen == "" {
			afterThen = operand
			if len(in.operands) > 0 {
				in.lateInput = operand
			}
		}
		in.operands = append(in.operands, operand)
	}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			for _, operand := range args {
				addOperand(operand)
			}
			return in, nil
		case arg == "-h" || arg == "--help" || arg == "-help" || arg == "--help-all":
			return nil, helpRequest{all: arg == "--help-all"}
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			addOperand(arg)
			continue
		}
		f, value, hasValue, err := s.lookup(arg)
		switch {
		case err != nil:
			return nil, err
		case f.value == "" && hasValue:
			return nil, usagef("--%s takes no value", f.name)
		case f.value != "" && !hasValue && len(args) > 0:
			value, args = args[0], args[1:]
		}
		if f.value != "" && value == "" {
			return nil, usagef("--%s needs a value, as in --%[1]s %s", f.name, f.value)
		}
		key := f.name
		if f.perStep {
			key = fmt.Sprint(key, len(in.job.Steps))
		}
		if seen[key] && f.perStep && !f.repeats {
			return nil, usagef("--%s is given twice; keep one, or start another step with --then", f.name)
		}
		if seen[key] && !f.repeats {
			return nil, usagef("--%s is given twice; keep one", f.name)
		}
		seen[key] = true
		if f.perStep && f.name != "jobs" || f.name == "then" {
			in.lateInput = afterThen
		}
		if err := f.set(in, value); err != nil {
			return nil, usagef("--%s: %w", f.name, err)
		}
	}
	return in, nil
}

// lookup reads --name, --name=value, -n, -n=value and, for a number, -n4.
func (s subcommand) lookup(arg string) (f flag, value string, hasValue bool, err error) {
	name, value, hasValue := strings.Cut(arg, "=")
	if len(arg) > 2 && arg[1] != '-' && strings.Trim(arg[2:], "0123456789") == "" {
		name, value, hasValue = arg[:2], arg[2:], true
	}
	flags := s.flags()
	i := slices.IndexFunc(flags, func(f flag) bool { return name == "--"+f.name || f.short != "" && name == "-"+f.short })
	if i < 0 {
		return f, "", false, s.unknownFlag(name)
	}
	return flags[i], value, hasValue, nil
}
