package hadoop

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// isObject reports whether a path of -input or -output is on another machine, and fails one that is malformed.
func (b *builder) isObject(uri string) bool {
	check := stores.CheckName // An input's spelling is checked as it is listed.
	if uri == b.expand(b.args.value("output")) {
		check = stores.CheckDestination
	}
	if err := check(uri); err != nil {
		b.fail(pathError{err})
	}
	if stores.TraitsOf(uri).OnThisMachine {
		return false
	}
	for _, name := range []string{"fs.s3a.endpoint", "fs.s3a.access.key"} {
		if _, ok := b.settings[name]; ok {
			b.warnf("the fs.s3a.* properties are ignored; the server and keys come from AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and the other AWS variables")
		}
	}
	return true
}

// hasSwitch reports whether -D mrstream.NAME=true was given. The inputs are listed before such flags reach the job.
func (b *builder) hasSwitch(name string) bool {
	return slices.ContainsFunc(b.Flags, func(f Flag) bool { return f.Name == name && strings.EqualFold(f.Value, "true") })
}

// A match is an object, or a folder with the objects under it by the rest of their keys.
type match struct {
	size     int64
	isObject bool
	inside   []store.Entry
}

// flagsAsProperties respells the advice that comes with a refusal.
var flagsAsProperties = strings.NewReplacer(
	"--no-sign-request", "-D mrstream.no-sign-request=true", "--request-payer", "-D mrstream.request-payer=true")

// addObjects is addPattern for a URL.
func (l *listing) addObjects(pattern string) error {
	patterns, err := expandBraces(nil, pattern)
	matches := map[string]*match{}
	for i := 0; i < len(patterns) && err == nil; i++ {
		var found map[string]*match
		found, err = globObjects(l.store, strings.TrimRight(patterns[i], "/"))
		maps.Copy(matches, found)
	}
	if errors.Is(err, fs.ErrPermission) {
		return errors.New(flagsAsProperties.Replace(store.Reason(err).Error()))
	}
	if err != nil {
		return store.Reason(err)
	}
	urls := slices.DeleteFunc(slices.Sorted(maps.Keys(matches)), isHidden)
	if len(urls) == 0 {
		return whyMissing(pattern, len(matches) > 0)
	}
	for _, url := range urls {
		if m := matches[url]; m.isObject {
			l.files, l.bytes = append(l.files, url), l.bytes+m.size
		} else if err := l.addObjectFolder(url, m.inside); err != nil {
			return err
		}
	}
	return nil
}

// globObjects takes a pattern without braces.
func globObjects(objects stores.Set, pattern string) (map[string]*match, error) {
	if err := objects.CheckInput(pattern); err != nil {
		return nil, err
	}
	_, key := store.Split(pattern)
	literal, matches := pattern+"/", map[string]*match{}
	if wild := strings.IndexAny(key, `*?[\`); wild >= 0 {
		literal = pattern[:len(pattern)-len(key)+wild]
	} else if object, err := objects.StatFile(pattern); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return map[string]*match{pattern: {size: object.Size, isObject: true}}, err
	} else if key == "" {
		matches[pattern] = &match{}
	}
	depth, negated := strings.Count(pattern, "/")+1, negations.Replace(pattern)
	if _, err := path.Match(negated, ""); err != nil {
		return nil, err
	}
	// cut parts an object's URL into what the pattern could match, and the rest of its key.
	cut := func(object store.Entry) (url, rest string, isInside bool) {
		names := strings.SplitN(literal+object.Name, "/", depth+1)
		if len(names) <= depth {
			return literal + object.Name, "", false
		}
		return strings.Join(names[:depth], "/"), names[depth], true
	}
	found, err := objects.ListInputs(literal, func(object store.Entry) bool {
		url, rest, isInside := cut(object)
		if ok, _ := path.Match(negated, url); !ok || !isInside && object.Type.IsDir() {
			return false
		}
		if matches[url] == nil {
			matches[url] = &match{}
		}
		return !isHidden(url) && stores.IsVisible(rest)
	})
	for _, object := range found {
		if url, rest, isInside := cut(object); isInside {
			matches[url].inside = append(matches[url].inside, store.Entry{Name: rest, Size: object.Size})
		} else {
			matches[url].isObject, matches[url].size = true, object.Size
		}
	}
	return matches, err
}

func (l *listing) addObjectFolder(folder string, inside []store.Entry) error {
	mapFiles := map[string]bool{}
	for _, object := range inside {
		if inner, rest, _ := strings.Cut(object.Name, "/"); rest == "data" && l.folderIsMapFile {
			mapFiles[inner] = true
		}
	}
	for _, object := range inside {
		inner, rest, isInner := strings.Cut(object.Name, "/")
		switch {
		case !isInner || l.recursive || mapFiles[inner] && rest == "data":
			l.files, l.bytes = append(l.files, folder+"/"+object.Name), l.bytes+object.Size
		case !mapFiles[inner] && !l.ignoreFolders:
			return errInnerFolder(folder + "/" + inner)
		}
	}
	return nil
}
