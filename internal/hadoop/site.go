package hadoop

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/glob"
	"github.com/mrstream/mrstream/internal/hadoop/namespace"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// This file has what differs under the hadoop command, where a path without a scheme is in HDFS.

// OpenNamespace reads the generic options that args start with. It returns what paths then mean,
// and the other arguments. The folder plays HDFS unless a real one is configured.
func OpenNamespace(ctx context.Context, folder string, args []string) (*namespace.Namespace, []string, error) {
	end := 0
	for end < len(args) {
		_, glued, isGeneric := findGeneric(args[end])
		if !isGeneric {
			break
		}
		end = min(end+2-len(glued), len(args))
	}
	given, err := parseArguments(args[:end])
	if err != nil {
		return nil, nil, err
	}
	b := newSiteBuilder(ctx, folder, given)
	return b.names, args[end:], b.err
}

// newSiteBuilder returns a builder that can resolve paths, for a command that is no job.
func newSiteBuilder(ctx context.Context, folder string, generic arguments) *builder {
	b := &builder{args: generic, folder: folder}
	b.configure()
	b.openStores(ctx)
	b.openNamespace()
	return b
}

func (b *builder) openNamespace() {
	defaultFS := strings.TrimSpace(b.expand(b.settings[fileSystem.name]))
	if b.folder == "" {
		if defaultFS != "" && defaultFS != "local" && !strings.HasPrefix(defaultFS, "file:") {
			b.failf("the file system %s is not supported; %s", defaultFS, supportedPaths)
		}
		return
	}
	names, err := namespace.Open(b.store, b.folder, defaultFS)
	if err != nil {
		b.fail(err)
		return
	}
	b.names = names
	b.Mount.Folder, b.Mount.URI = names.Mount()
	b.set(fileSystem.name, names.Default())
	for i, f := range b.Flags {
		if f.Name != "tmp-dir" && f.Name != "report" {
			continue
		}
		name, err := storeName(names, f.Value)
		if err != nil {
			b.failf("%s%s: %w", flagPrefix, f.Name, err)
		} else if f.Name == "report" && !stores.TraitsOf(name).OnThisMachine {
			b.failf("%sreport=%s: a report can only be written on this machine; give a file:/// URI", flagPrefix, f.Value)
		}
		b.Flags[i].Value = name
	}
}

// storeName returns the name that the stores have for one file or folder.
func storeName(names *namespace.Namespace, given string) (string, error) {
	if names.IsLocal(given) {
		return localPath(given)
	}
	p, err := names.Resolve(given)
	return p.Name(), err
}

// addSiteInput is addInput for a pattern that is not this machine's.
func (b *builder) addSiteInput(l *listing, input string) (uri string, _ error) {
	choices, err := glob.ExpandBraces(input) // First, since a choice may hold "..".
	if err != nil {
		return "", err
	}
	patterns := make([]string, len(choices))
	for i, choice := range choices {
		if patterns[i], _, err = b.names.Pattern(choice); err != nil {
			return "", err
		}
	}
	p, err := b.names.Resolve(input)
	if err != nil {
		return "", err
	}
	if len(l.files) == 0 && p.Root().Name() == b.Mount.Folder {
		b.Mount.URI = strings.TrimSuffix(p.Root().URI(), "/") // Scripts see the server that the job names.
	}
	b.warnOfS3Properties(p.Name())
	l.confine = func(name string) error {
		_, err := p.Find(name)
		return err
	}
	defer func() { l.confine = nil }()
	return p.URI(), l.addPatterns(input, p.Name(), patterns)
}

// siteOutput returns the name that the stores have for an output that is not this machine's, and its URI.
func (b *builder) siteOutput(given string) (name, uri string, err error) {
	p, err := b.names.Resolve(given)
	if err == nil && p.Base() == "" {
		err = errors.New("it is the root; name a folder that does not exist")
	}
	if err == nil {
		err = stores.CheckDestination(p.Name())
	}
	b.warnOfS3Properties(p.Name())
	return p.Name(), p.URI(), err
}

// shippedURI returns what a shipped path is on the site, as a URI that ship can read.
func (b *builder) shippedURI(setting, given string) (string, error) {
	names := b.names
	// These are copied from this machine when a job is submitted. The others name what is already in HDFS.
	if names != nil && slices.Contains([]string{"-files", "-archives", "-file", theProgram}, setting) {
		names = names.Local()
	}
	if names.IsLocal(given) {
		return given, nil
	}
	plain, err := url.PathUnescape(given)
	if err != nil {
		return "", fmt.Errorf("it is not a URI: %w", err)
	}
	p, err := names.Resolve(plain)
	if err == nil {
		err = p.ConfineAll()
	}
	if stores.TraitsOf(p.Name()).OnThisMachine {
		return p.Name(), err
	}
	return strings.TrimSuffix(p.Root().URI(), "/") + (&url.URL{Path: p.Absolute()}).EscapedPath(), err
}

// runsAsOnCluster reports whether tasks have only the shipped files. A job that ships none can only
// have been written for Hadoop's local mode, in which they have the caller's.
func (b *builder) runsAsOnCluster() bool {
	isLocalMode := b.names.IsLocal(".") || b.args.value("jt") == "local" || b.text(framework) == "local"
	return !isLocalMode && len(b.shipped) > 0
}
