package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/text"
)

var shells = []string{"bash", "zsh", "fish"}

func completionCommand() subcommand {
	return subcommand{
		name: "completion", operands: strings.Join(shells, "|"), summary: "print a shell's completion script",
		examples: []string{`eval "$(mrstream completion bash)"`, "mrstream completion fish >~/.config/fish/completions/mrstream.fish"},
		action: func(_ context.Context, in *invocation) error {
			switch strings.Join(in.operands, " ") {
			case "bash":
				return printText(bashCompletion())
			case "zsh":
				return printText(zshCompletion())
			case "fish":
				return printText(fishCompletion())
			}
			return usagef("completion takes one shell: bash, zsh or fish")
		},
	}
}

// choices returns the words that a flag takes, if it takes only those.
func (f flag) choices() []string {
	switch f.name {
	case "partition":
		return []string{"hash", "range"}
	case "io":
		return []string{"text", "rawbytes", "typedbytes"}
	case "input-format":
		return format.Names()
	case "output-format":
		return output.Names()
	case "input-codec":
		return append(codec.Names(), "none")
	case "compress":
		return codec.WritableNames()
	case "executor":
		return []string{"local", "slurm", "kubernetes"}
	}
	return nil
}

func (f flag) takesPath() bool {
	return slices.Contains([]string{"CMD", "DIR", "FILE", "GLOB", "LIST", "PATH...", "A,B#NAME"}, f.value)
}

// operandChoices returns nil where the operands are files.
func (s subcommand) operandChoices() []string {
	switch s.name {
	case "completion":
		return shells
	case "help":
		return commandNames()
	}
	return nil
}

// spellings returns the ways to write one of the command's flags, the longest last.
func (s subcommand) spellings(f flag) []string {
	switch {
	case s.foreign != nil:
		return []string{"-" + f.name}
	case f.short != "":
		return []string{"-" + f.short, "--" + f.name}
	}
	return []string{"--" + f.name}
}

func (s subcommand) completedFlags() []flag {
	if s.foreign != nil {
		return s.listedFlags()
	}
	return append(s.listedFlags(), flag{name: "help", usage: "show examples and flags"})
}

// bashCompletion keeps to bash 3.2, which macOS has. Where it offers nothing, bash offers files.
func bashCompletion() string {
	var values, flags, operands strings.Builder
	for _, s := range listedCommands() {
		var names []string
		for _, f := range s.completedFlags() {
			spellings := s.spellings(f)
			longest := spellings[len(spellings)-1]
			names = append(names, longest)
			if f.choices() != nil {
				fmt.Fprintf(&values, "\t'%s %s') words='%s' ;;\n", s.name, longest, strings.Join(f.choices(), " "))
			}
		}
		fmt.Fprintf(&flags, "\t\t%s' -'*) words='%s' ;;\n", s.name, strings.Join(names, " "))
		if choices := s.operandChoices(); choices != nil {
			fmt.Fprintf(&operands, "\t\t%s' '*) words='%s' ;;\n", s.name, strings.Join(choices, " "))
		}
	}
	return fmt.Sprintf(`# bash completion for mrstream
_mrstream() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=
	# bash cuts --flag=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $before == = ]]; then
		before=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	case "${COMP_WORDS[1]} $before" in
%s	*)
		case "${COMP_WORDS[1]} $word" in
%s%s		esac
		;;
	esac
	if ((COMP_CWORD == 1)); then words='%s --help --version'; fi
	COMPREPLY=()
	while IFS= read -r word; do COMPREPLY+=("$word"); done < <(IFS=' ' compgen -W "$words" -- "$word")
}
complete -o default -F _mrstream mrstream
`, &values, &flags, &operands, strings.Join(commandNames(), " "))
}

func zshCompletion() string {
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace
	action := func(choices []string, takesPath bool) string {
		if choices != nil {
			return "(" + strings.Join(choices, " ") + ")"
		} else if takesPath {
			return "_files"
		}
		return " "
	}
	var commands, cases strings.Builder
	for _, s := range listedCommands() {
		fmt.Fprintf(&commands, "\t\t%s\n", text.ShellWord(s.name+":"+s.summary))
		fmt.Fprintf(&cases, "\t%s)\n\t\t_arguments -S \\\n", s.name)
		for _, f := range s.completedFlags() {
			for _, spec := range s.spellings(f) {
				if f.value != "" && strings.HasPrefix(spec, "--") {
					spec += "="
				}
				spec += "[" + escape(f.usage) + "]"
				if f.value != "" {
					spec += ":" + escape(f.value) + ":" + action(f.choices(), f.takesPath())
				}
				if f.repeats || f.perStep || s.foreign != nil {
					spec = "*" + spec
				}
				fmt.Fprintf(&cases, "\t\t\t%s \\\n", text.ShellWord(spec))
			}
		}
		fmt.Fprintf(&cases, "\t\t\t'*:argument:%s'\n\t\t;;\n", action(s.operandChoices(), true))
	}
	return fmt.Sprintf(`#compdef mrstream
_mrstream() {
	local -a subcommands=(
%s	)
	if ((CURRENT == 2)); then
		_describe command subcommands
		return
	fi
	shift words
	((CURRENT--))
	case $words[1] in
%s	esac
}
# The file is either loaded from $fpath or sourced.
if [[ $funcstack[1] == _mrstream ]]; then _mrstream "$@"; else compdef _mrstream mrstream; fi
`, &commands, &cases)
}

func fishCompletion() string {
	quote := func(s string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(s) + "'" }
	var script strings.Builder
	script.WriteString(`# fish completion for mrstream
function __mrstream_using
	set -l words (commandline -opc)
	test "$words[2]" = "$argv[1]"
end
complete -c mrstream -n __mrstream_using -l version -d 'show the version'
`)
	for _, s := range listedCommands() {
		fmt.Fprintf(&script, "complete -c mrstream -n __mrstream_using -f -a %s -d %s\n", s.name, quote(s.summary))
		start := fmt.Sprintf("complete -c mrstream -n '__mrstream_using %s'", s.name)
		if choices := s.operandChoices(); choices != nil {
			fmt.Fprintf(&script, "%s -f -a %s\n", start, quote(strings.Join(choices, " ")))
		}
		for _, f := range s.completedFlags() {
			options := " -l " + f.name
			if s.foreign != nil {
				options = " -o " + f.name
			} else if f.short != "" {
				options += " -s " + f.short
			}
			if f.takesPath() {
				options += " -r"
			} else if f.value != "" {
				options += " -x -a " + quote(strings.Join(f.choices(), " "))
			}
			fmt.Fprintf(&script, "%s%s -d %s\n", start, options, quote(f.usage))
		}
	}
	return script.String()
}
