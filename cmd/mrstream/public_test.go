package main

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var publicPackages = []string{module + "streaming", module + "pipes", module + "sortspill", module + "partitioner"}

func TestPublicNamesReachOnlyPublicTypes(t *testing.T) {
	for _, p := range loadPackages(t, publicPackages...) {
		for _, leak := range leaks(p) {
			t.Errorf("%s: %s", p.Name(), leak)
		}
	}
}

func TestLeaksAreFound(t *testing.T) {
	found := leaks(loadPackages(t, module+"internal/compile")[0])
	if want := "Job reaches " + module + "internal/engine.Job"; !slices.Contains(found, want) {
		t.Errorf("found %q, want %q among them", found, want)
	}
}

// loadPackages reads what the compiler exports.
func loadPackages(t *testing.T, paths ...string) (loaded []*types.Package) {
	files := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	for _, path := range paths {
		p, err := files.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		loaded = append(loaded, p)
	}
	return loaded
}

// leaks lists the internal and third-party types that a package's exported names lead to.
func leaks(p *types.Package) (found []string) {
	for _, name := range p.Scope().Names() {
		if object := p.Scope().Lookup(name); object.Exported() {
			w := typeWalk{home: p, seen: map[types.Type]bool{}}
			w.visit(object.Type())
			for _, foreign := range w.foreign {
				found = append(found, name+" reaches "+foreign)
			}
		}
	}
	return found
}

type typeWalk struct {
	home    *types.Package
	seen    map[types.Type]bool
	foreign []string
}

func (w *typeWalk) visit(t types.Type) {
	if w.seen[t] {
		return
	}
	w.seen[t] = true
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			w.visit(argument)
		}
		if from := t.Obj().Pkg(); from == w.home {
			w.visit(t.Underlying())
			w.visitMethods(types.NewPointer(t))
		} else if from != nil && strings.Contains(from.Path(), ".") && !slices.Contains(publicPackages, from.Path()) {
			w.foreign = append(w.foreign, t.String())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				w.visit(field.Type())
			} else if field.Embedded() { // Its exported fields are promoted.
				w.visit(field.Type().Underlying())
			}
		}
	case *types.Interface:
		w.visitMethods(t)
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for variable := range tuple.Variables() {
				w.visit(variable.Type())
			}
		}
	case *types.Map:
		w.visit(t.Key())
		w.visit(t.Elem())
	case interface{ Elem() types.Type }:
		w.visit(t.Elem())
	}
}

func (w *typeWalk) visitMethods(t types.Type) {
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			w.visit(method.Type())
		}
	}
}
