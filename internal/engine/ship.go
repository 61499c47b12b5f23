package engine

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/deps"
	"github.com/mrstream/mrstream/internal/task/stage"
	"github.com/mrstream/mrstream/internal/text"
)

// ship makes the folder that each attempt gets a copy of, and only then can look for the programs.
// For nodes that share no disk, it sends all that they need but the inputs.
func (r *run) ship() error {
	if r.Ship != nil {
		dir := filepath.Join(r.work.Path, "tasks")
		if err := r.env.Store.Remove(dir); err != nil {
			return err
		}
		fetched := filepath.Join(r.work.Scratch, "fetched")
		items, err := stage.Fetch(r.env.Store, fetched, r.Ship)
		if err == nil {
			err = stage.Build(dir, items, r.OnlyShipped)
		}
		if err := cmp.Or(err, r.env.Store.Remove(fetched)); err != nil {
			return err
		}
		for _, step := range r.Steps {
			step.Scripts.Dir = dir
			if err := step.CheckPrograms(r.sharesDisk()); err != nil {
				return err
			}
		}
	}
	if r.sharesDisk() {
		return nil
	}
	mirror, err := r.mirror()
	if err != nil {
		return err
	}
	return r.env.Store.Fill(r.mirrorURL(), mirror.Pack)
}

func (r *run) mirrorURL() string { return stores.Join(r.work.Runs, "shipped-"+r.id+".tar") }

// mirror gathers the files that the commands name, and those that the user has named.
func (r *run) mirror() (*stage.Mirror, error) {
	mirror, err := stage.NewMirror()
	if err != nil {
		return nil, err
	}
	paths := slices.Clone(r.ShipPaths)
	for _, c := range r.commands() {
		for _, file := range c.Files() {
			if c.ships(file) {
				paths = append(paths, file.Path)
			}
		}
	}
	leaveOut := func(path string, mode fs.FileMode) bool { return r.isOwnFile(path, mode) || path == r.work.Path }
	for _, path := range paths {
		if err := mirror.Add(path, leaveOut); err != nil {
			return nil, fmt.Errorf("cannot ship %s: %w", path, err)
		}
	}
	if dir := r.Steps[0].Scripts.Dir; dir != "" {
		err = mirror.AddBuilt(dir)
	}
	return mirror, err
}

// A command is one of the job's, with what it was seen to need.
type command struct {
	deps.Snapshot
	// text has the command line and the job's variables.
	text string
}

func (r *run) commands() (all []command) {
	for _, step := range r.Steps {
		for _, p := range slices.Concat(step.Mappers, []task.Program{step.Combiner, step.Reducer}) {
			if p.IsProcess() {
				snapshot := deps.Take(p.Command, p.Words, step.Scripts.Env)
				words := p.Words
				if len(words) == 0 {
					words = slices.Concat([]string{p.Command}, step.Scripts.Env)
				}
				all = append(all, command{snapshot, strings.Join(words, " ")})
			}
		}
	}
	return all
}

// installedFolder matches the places of which each machine has its own version.
var installedFolder = regexp.MustCompile(`^/(usr|s?bin|lib(32|64)?|etc|opt|nix|snap|dev|proc|sys|System|Library)/`)

var homeFolder = regexp.MustCompile(`(^|[\s=:])~/|\$\{?HOME\b`)

// namesAbsolutely reports whether the command would look for a file at this very path on any machine.
// Other absolute paths come of $PWD or of a link, and lead into a mirror.
func (c command) namesAbsolutely(file deps.File) bool {
	if !file.Absolute {
		return false
	}
	words := strings.FieldsFunc(c.text, func(r rune) bool { return strings.ContainsRune(" \t\n'\"=:;|&<>()", r) })
	leadsThere := func(word string) bool {
		return len(word) > 1 && word[0] == '/' && strings.HasPrefix(file.Path+"/", strings.TrimSuffix(word, "/")+"/")
	}
	hasSpaces := strings.Contains(file.Path, " ") && strings.Contains(c.text, file.Path)
	return hasSpaces || slices.ContainsFunc(words, leadsThere) || homeFolder.MatchString(c.text) && leadsThere(os.Getenv("HOME"))
}

// ships reports whether a file of the command's goes to the nodes.
func (c command) ships(file deps.File) bool {
	here, _ := os.Getwd() // The mirror has reported any error.
	isInstalled := installedFolder.MatchString(file.Path) && !strings.HasPrefix(file.Path, here+"/")
	return file.Relative || !isInstalled && !c.namesAbsolutely(file)
}

// nodeVariable matches those that a node has a value of its own for.
var nodeVariable = regexp.MustCompile(`^(HOME|HOSTNAME|PATH|PWD|SHELL|TMPDIR|AWS_\w+)$`)

// checkPortable refuses a job that nodes without this machine's disk could not run.
func (r *run) checkPortable() error {
	if r.sharesDisk() {
		return nil
	}
	if stores.TraitsOf(r.TmpDir).OnThisMachine {
		return fmt.Errorf("the cluster's nodes see none of this machine's files, so all passes through a store; give --tmp-dir a folder there, as a URL that starts with %s", stores.Schemes())
	}
	var notes []string
	for _, c := range r.commands() {
		for _, file := range c.Files() {
			switch {
			case file.Guessed || installedFolder.MatchString(file.Path) || !c.namesAbsolutely(file):
			case file.Run && !file.Compiled:
				return fmt.Errorf("a command runs %s by its absolute path, which leads nowhere on the nodes; give its path from the current folder, and it is shipped with the job", file.Path)
			default: // The nodes may have it in their image, or on a volume.
				notes = append(notes, file.Path+" is named by its absolute path, and so is not shipped; the nodes need their own")
			}
		}
		for _, name := range c.Variables() {
			given := slices.ContainsFunc(r.Steps[0].Scripts.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
			if !given && !nodeVariable.MatchString(name) {
				notes = append(notes, fmt.Sprintf("a command reads $%s, but tasks don't get this machine's variables; to pass it on, add --env %[1]s=\"$%[1]s\"", name))
			}
		}
	}
	slices.Sort(notes)
	for _, note := range slices.Compact(notes) {
		r.console.notef("%s", text.Printable(note))
	}
	return nil
}
