package hadoop

import (
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/text"
)

var notInVariableName = regexp.MustCompile(`[^A-Za-z0-9]`)

// environment returns the properties and -cmdenv as variables, the strongest last.
// The flags of mrstream stay out, so that changing them costs a resumed job nothing.
func (b *builder) environment() (env []string) {
	values := maps.Clone(b.settings)
	for _, p := range properties {
		if p.traits&announced != 0 && !b.isSet(p) {
			values[p.name] = p.preset
		}
	}
	limit := b.integer(truncateLimit, math.MinInt32)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.HasPrefix(name, flagPrefix) {
			continue
		}
		value := b.expand(values[name])
		if limit >= 0 {
			value = text.Head(value, limit)
		}
		env = append(env, notInVariableName.ReplaceAllString(name, "_")+"="+value)
	}
	env = append(append(env, b.cacheVariables()...), "HADOOP_ROOT_LOGGER=")
	for _, setting := range b.args["cmdenv"] {
		switch name, _, ok := strings.Cut(setting, "="); {
		case !ok || name == "":
			b.warnf("-cmdenv %s is ignored; write -cmdenv NAME=VALUE", setting)
		case name == "TMPDIR":
			b.warnf("-cmdenv TMPDIR is ignored, as in Hadoop; set TMPDIR for mrstream itself")
		default:
			env = append(env, b.expand(setting))
		}
	}
	if os.Getenv("TMPDIR") == "" {
		env = append(env, "TMPDIR="+os.TempDir())
	}
	return env
}

// longestVariable is a little under what Linux lets a program be given.
const longestVariable = 127 << 10

// cacheVariables list the shipped files and archives: where they came from, and their
// paths from the task's folder. Each has a new and an old name.
func (b *builder) cacheVariables() (env []string) {
	set := func(list []string, name, oldName string) {
		if value := strings.Join(list, ","); value != "" && len(value) <= longestVariable {
			env = append(env, "mapreduce_job_cache_"+name+"="+value, "mapred_cache_"+oldName+"="+value)
		}
	}
	for _, kind := range []struct {
		unpacked           bool
		name, oldLocalName string
	}{{false, "files", "localFiles"}, {true, "archives", "localArchives"}} {
		var uris, paths []string
		for _, item := range b.shipped {
			if item.Unpack != kind.unpacked {
				continue
			}
			uri := url.URL{Scheme: "file", OmitHost: true, Path: item.Source}
			if mounted, ok := b.Mount.URIOf(item.Source); ok {
				uri.Scheme, uri.OmitHost = "hdfs", false
				uri.Host, uri.Path = store.Split(mounted)
			} else if item.IsRemote() {
				uri.Scheme, _, _ = strings.Cut(item.Source, ":")
				host, key := store.Split(item.Source)
				uri.Host, uri.Path, uri.OmitHost = host, "/"+key, false
			}
			if item.Name != filepath.Base(item.Source) {
				uri.Fragment = item.Name
			}
			uris, paths = append(uris, uri.String()), append(paths, "./"+item.Name)
		}
		set(uris, kind.name, kind.name)
		set(paths, "local_"+kind.name, kind.oldLocalName)
	}
	return env
}
