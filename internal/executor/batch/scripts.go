package batch

import (
	"debug/elf"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/deps"
)

// scriptBytes bounds what is compared of a file that a command names, since every task does it.
const scriptBytes = 16 << 20

// systemFolder matches the files that each node rightly has its own version of.
var systemFolder = regexp.MustCompile(`^/(usr/(s?bin|lib[^/]*|share)|s?bin|lib(32|64)?|etc|dev|proc|sys)/`)

// usedScripts returns the user's own files that the commands of a task's phase name.
func usedScripts(spec task.Spec) (files []usedFile) {
	step := spec.Step
	programs := []task.Program{step.Reducer}
	if !spec.ID.Reduce {
		programs = append(slices.Clone(step.Mappers), step.Combiner)
	}
	names := map[string]string{}
	for _, program := range programs {
		maps.Copy(names, deps.Named(program.Command, program.Words, step.Scripts.Env))
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		path := name
		if !isRegular(path) {
			path = scriptOnPath(name, step.Scripts.Env)
		}
		target, err := filepath.EvalSymlinks(path)
		if stamp, exists := stampOf(path); exists && err == nil && !systemFolder.MatchString(target) {
			files = append(files, usedFile{Path: path, Script: true, Length: scriptBytes, OnSubmitter: stamp})
		}
	}
	return files
}

// scriptOnPath returns "" for a compiled program, such as an interpreter, which a cluster
// may build for each kind of node.
func scriptOnPath(name string, env []string) string {
	folders := os.Getenv("PATH")
	for _, setting := range env {
		if value, ok := strings.CutPrefix(setting, "PATH="); ok {
			folders = value
		}
	}
	for _, folder := range filepath.SplitList(folders) {
		path := filepath.Join(folder, name)
		if !isRegular(path) {
			continue
		}
		if compiled, err := elf.Open(path); err == nil {
			compiled.Close()
			return ""
		}
		return path
	}
	return ""
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
