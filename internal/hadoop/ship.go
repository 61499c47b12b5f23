package hadoop

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/stage"
)

func (b *builder) gatherShipped() {
	shipList := func(setting, list string, unpack bool) {
		for uri := range strings.SplitSeq(list, ",") {
			if uri = strings.TrimSpace(uri); uri != "" {
				path, name, _ := strings.Cut(uri, "#")
				b.ship(setting, path, name, unpack)
			}
		}
	}
	shipList("-files", b.args.value("files"), false)
	shipList("-archives", b.args.value("archives"), true)
	shipList(cacheFiles.name, b.text(cacheFiles), false)
	shipList(cacheArchives.name, b.text(cacheArchives), true)
	for _, path := range b.args["file"] {
		b.ship("-file", path, "", false)
	}
	for _, option := range []string{"cacheFile", "cacheArchive"} {
		for _, uri := range b.args[option] {
			if _, name, _ := strings.Cut(uri, "#"); name == "" {
				b.failf("-%s %s needs a name in the task folder, as in %[2]s#NAME", option, uri)
			}
			shipList("-"+option, uri, option == "cacheArchive")
		}
	}
}

func (b *builder) ship(setting, uri, name string, unpack bool) {
	source, err := shippedSource(uri)
	if err != nil {
		b.failf("%s %s: %w", setting, uri, err)
		return
	}
	item := stage.Item{Source: source, Name: filepath.Clean(cmp.Or(name, filepath.Base(source))), Unpack: unpack && stage.IsArchive(source)}
	if unpack && !item.Unpack {
		b.warnf("%s is shipped as it is: only %s are unpacked", uri, stage.ArchiveSuffixes)
	}
	switch earlier, taken := b.shippedAs(item.Name); {
	case !filepath.IsLocal(item.Name) || item.Name == ".":
		b.failf("%s %s: %q is not a name inside the task folder", setting, uri, item.Name)
	case !taken:
		b.shipped = append(b.shipped, item)
	case earlier != item:
		b.warnf("%s is left out, since %s is already shipped as %s; give it another name with -files PATH#NAME", uri, earlier.Source, earlier.Name)
	}
}

func shippedSource(uri string) (string, error) {
	path, err := localPath(uri)
	if err == nil && path != uri {
		path, err = url.PathUnescape(path)
	}
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case isAbsent(err):
		return "", errors.New("it does not exist")
	case err != nil:
		return "", err
	case !info.IsDir() && !info.Mode().IsRegular():
		return "", errors.New("it is neither a file nor a folder")
	}
	return absolute(path), nil
}

// shippedAs returns the item that has, or holds, this name in the task folder.
func (b *builder) shippedAs(name string) (stage.Item, bool) {
	i := slices.IndexFunc(b.shipped, func(item stage.Item) bool { return strings.HasPrefix(name+"/", item.Name+"/") })
	if i < 0 {
		return stage.Item{}, false
	}
	return b.shipped[i], true
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (b *builder) isProgram(name string) bool {
	_, isShipped := b.shippedAs(name)
	_, err := exec.LookPath(name)
	return isShipped || isFile(name) || err == nil
}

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

// locateProgram prefers the task folder to PATH, and ships a file of the caller's that
// only a copy can make executable.
func (b *builder) locateProgram(program string) string {
	name := filepath.Clean(program)
	if b.isFileOption(program) {
		name = filepath.Base(program)
	}
	item, isShipped := b.shippedAs(name)
	switch {
	case isShipped && (name != item.Name || !item.Unpack && isFile(item.Source)):
		return "./" + name
	case isShipped || filepath.IsAbs(name) || !isFile(name):
		return program
	case unix.Access(name, unix.X_OK) != nil:
		if !filepath.IsLocal(name) {
			name = filepath.Join(".shipped", strings.ReplaceAll(name, "../", "up/"))
		}
		b.ship("the program", program, name, false)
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
