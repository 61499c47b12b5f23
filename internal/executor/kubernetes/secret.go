package kubernetes

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/store"
)

//go:embed start.sh
var startScript []byte

// The program's address lasts for addressLife, and is made anew after addressAge.
const addressLife, addressAge = 12 * time.Hour, time.Hour

// A secret holds the files of a phase's Secret, by their paths in the pod's volume.
type secret map[string][]byte

// newSecret returns all but the download. A pod that has one of the variables own keeps it.
func newSecret(env []string, exports []store.Environment, own []string) secret {
	s := secret{"start": startScript}
	variables := map[string]string{}
	add := func(bundle store.Bundle) {
		maps.Copy(variables, bundle.Variables)
		for name, content := range bundle.Files {
			variable, _, _ := strings.Cut(name, "/")
			variables[variable], s[path.Join("files", name)] = path.Join(secretFolder, "files", variable), content
		}
	}
	for _, export := range exports {
		add(export.Settings)
		if !slices.ContainsFunc(export.OwnCredentials, func(name string) bool { return slices.Contains(own, name) }) {
			add(export.Credentials)
		}
	}
	for _, name := range own {
		delete(variables, name)
	}
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		variables[name] = value
	}
	// A script, since a container's variables must be UTF-8, and its runtime keeps them on the node's disk.
	script := []byte("# The job's variables.\n")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		script = fmt.Appendf(script, "export '%s'\n", strings.ReplaceAll(name+"="+variables[name], "'", `'\''`))
	}
	s["environment"] = script
	return s
}

// keyOf returns a path's key in the Secret, where it can have no slash.
func keyOf(path string) string { return strings.ReplaceAll(path, "/", ".") }

func (s secret) items() (items []any) {
	for _, path := range slices.Sorted(maps.Keys(s)) {
		items = append(items, object{"key": keyOf(path), "path": path})
	}
	return items
}

// addDownload adds the way to the program, which is empty if its store has none.
func (c *cluster) addDownload(ctx context.Context, s secret) error {
	s["address"], s["authorities"] = []byte{}, []byte{}
	presigner, ok := store.As[store.Presigner](c.config.Store.For(c.program.url))
	if !ok {
		return nil
	}
	download, err := presigner.Presign(ctx, c.program.url, addressLife)
	s["address"], s["authorities"] = []byte(download.Address+"\n"), append(s["authorities"], download.Authorities...)
	return err
}

// prepareSecret settles what the Secret is to hold, anew once credentials have been renewed.
func (c *cluster) prepareSecret(ctx context.Context, p *phase) error {
	exports, err := c.config.Store.With(ctx).Export()
	if err != nil || reflect.DeepEqual(exports, p.exports) && c.now().Sub(p.prepared) < addressAge {
		return err
	}
	s := newSecret(p.env, exports, c.podVariables)
	if err := c.addDownload(ctx, s); err != nil {
		return err
	}
	p.secret, p.exports, p.prepared, p.secretSent = s, exports, c.now(), false
	return nil
}

// sendSecret replaces the Secret if it has changed. Updating one would take the permission to read it.
func (c *cluster) sendSecret(ctx context.Context, p *phase) error {
	if p.secretSent {
		return nil
	}
	data := object{}
	for path, content := range p.secret {
		data[keyOf(path)] = content
	}
	manifest := object{"apiVersion": "v1", "kind": "Secret", "metadata": c.metadata(p.name, p), "data": data}
	if p.secretTried {
		if err := c.kubectl.delete(ctx, "secret", p.name); err != nil {
			return err
		}
	}
	err := c.kubectl.create(ctx, manifest, nil)
	p.secretTried, p.secretSent = true, err == nil
	return err
}
