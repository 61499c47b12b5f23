package hadoop

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// commandWords returns the words of an option's command, as they must be in the task folder.
func (b *builder) commandWords(option string) []string {
	words, _ := splitCommand(b.args.value(option))
	if len(words) == 0 {
		b.failf("-%s is empty; give a command, or leave it out", option)
		return nil
	}
	words[0] = b.locateProgram(words[0])
	for i, word := range words {
		// The task folder shows what the caller's holds, but not what lies above that.
		if _, err := os.Stat(word); err == nil && strings.HasPrefix(word, "../") {
			words[i] = absolute(word)
		}
	}
	return words
}

const theProgram = "the program"

// locateProgram prefers the task folder to PATH, and ships a file of the caller's that
// only a copy can make executable, or that the folder would lack.
func (b *builder) locateProgram(program string) string {
	name := filepath.Clean(program)
	if b.isFileOption(program) {
		name = filepath.Base(program)
	}
	item, isShipped := b.shippedAs(name)
	switch {
	case isShipped && (name != item.Name || !item.Unpack && (isFile(item.Source) || item.Versions[""] != "")):
		return "./" + name
	case isShipped || filepath.IsAbs(name) || !isFile(name):
		return program
	case unix.Access(name, unix.X_OK) != nil || b.onlyShipped && filepath.IsLocal(name):
		if !filepath.IsLocal(name) {
			name = filepath.Join(".shipped", strings.ReplaceAll(name, "../", "up/"))
		}
		b.ship(theProgram, program, name, false)
	case !filepath.IsLocal(name):
		return name
	}
	return "./" + name
}

func (b *builder) isFileOption(program string) bool {
	return slices.ContainsFunc(b.args["file"], func(uri string) bool {
		source, err := shippedSource(uri)
		return err == nil && source == absolute(program)
	})
}

func (b *builder) isProgram(name string) bool {
	_, isShipped := b.shippedAs(name)
	_, err := exec.LookPath(name)
	return isShipped || isFile(name) || err == nil
}

// splitCommand cuts at spaces and at quotes, and drops empty words. It also says whether
// a character that only a shell would act on stands outside the quotes.
func splitCommand(command string) (words []string, wantsShell bool) {
	for command != "" {
		var word string
		switch end := strings.IndexAny(command, ` '"`); {
		case end == 0 && command[0] == ' ':
			command = command[1:]
		case end == 0:
			word, command, _ = strings.Cut(command[1:], command[:1])
		default:
			if end < 0 {
				end = len(command)
			}
			word, command = command[:end], command[end:]
			wantsShell = wantsShell || strings.ContainsAny(word, "|<>;&")
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return words, wantsShell
}
