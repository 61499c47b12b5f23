package stores

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrstream/mrstream/internal/store"
)

// prefixes is the Tree of a store without folders. It lists all that starts with
// the input's literal bytes at once, and answers from memory after that.
type prefixes struct {
	files  Set
	listed string
	// objects are in order, without those that only stand for folders.
	objects []store.Entry
	// folders has the entries of each, by its name with the final slash.
	folders    map[string][]store.Entry
	unfinished []string
}

func errUnreadable(name string, err error) *InputError {
	return &InputError{fmt.Sprintf("cannot read input %s: %v", name, store.Reason(err)), store.Reason(err)}
}

// load keeps only the wanted objects, since a pattern may match a few among millions.
func (p *prefixes) load(prefix string, wanted func(url string) bool) error {
	// This comes first, or a commit could end between the listing and the question.
	if err := p.files.checkParents(prefix); err != nil {
		return errUnreadable(prefix, err)
	}
	*p = prefixes{files: p.files, listed: prefix, folders: map[string][]store.Entry{}}
	complete := map[string]bool{}
	for object, err := range p.files.Scan(prefix) {
		if err != nil {
			return errUnreadable(prefix, err)
		}
		object.Name = prefix + object.Name
		p.addFolders(object.Name)
		if folder, name := path.Split(object.Name); name == successName {
			complete[folder] = true
		}
		if !object.Type.IsDir() && wanted(object.Name) {
			p.objects = append(p.objects, object)
		}
	}
	p.objects = slices.DeleteFunc(p.objects, func(o store.Entry) bool { return o.Size == 0 && p.folders[o.Name+"/"] != nil })
	slices.SortFunc(p.objects, inWalkOrder)
	for _, object := range p.objects {
		p.addEntry(object)
	}
	p.unfinished = slices.DeleteFunc(p.unfinished, func(folder string) bool { return complete[folder] })
	slices.Sort(p.unfinished)
	return p.refuseUnfinished(func(folder string) bool { return strings.HasPrefix(prefix, folder) })
}

// addFolders adds those that an object is in.
func (p *prefixes) addFolders(url string) {
	for _, folder := range store.Parents(url) {
		if rest := url[len(folder):]; rest == ClaimName || rest == IntentName {
			p.unfinished = append(p.unfinished, folder)
		}
		if p.folders[folder] == nil {
			p.folders[folder] = []store.Entry{}
			p.addEntry(store.Entry{Name: folder[:len(folder)-1], Type: fs.ModeDir})
		}
	}
}

func (p *prefixes) addEntry(entry store.Entry) {
	parent, name := path.Split(entry.Name)
	entry.Name = name
	p.folders[parent] = append(p.folders[parent], entry)
}

func (p *prefixes) refuseUnfinished(isRead func(folder string) bool) error {
	if i := slices.IndexFunc(p.unfinished, isRead); i >= 0 {
		return errUnreadable(p.listed, errUnfinished(p.unfinished[i]))
	}
	return nil
}

// Find prefers an object to a folder of the same name.
func (p *prefixes) Find(url string) (store.Entry, error) {
	missing := &InputError{fmt.Sprintf("input %s does not exist, as an object or as a folder; check the name", url), fs.ErrNotExist}
	if p.listed != "" {
		if i, ok := slices.BinarySearchFunc(p.objects, store.Entry{Name: url}, inWalkOrder); ok {
			return p.objects[i], nil
		}
		if p.folders[url+"/"] != nil {
			return store.Entry{Name: url, Type: fs.ModeDir}, nil
		}
		return store.Entry{}, missing
	}
	if !strings.HasSuffix(url, "/") {
		switch info, err := p.files.statFile(url); {
		case err == nil:
			return store.Entry{Name: url, Size: info.Size}, nil
		case errors.Is(err, fs.ErrPermission): // A key that is good for only some prefixes may be refused an object that doesn't exist.
			missing.message = errUnreadable(url, err).message
		case !errors.Is(err, fs.ErrNotExist):
			return store.Entry{}, errUnreadable(url, err)
		}
	}
	folder := strings.TrimRight(url, "/")
	err := p.load(folder+"/", func(url string) bool { return isVisible(url[len(folder):]) })
	if _, key := store.Split(url); err == nil && len(p.folders) == 0 && key != "" {
		err = missing
	}
	return store.Entry{Name: folder, Type: fs.ModeDir}, err
}

func (p *prefixes) Lookup(url string) (store.Entry, error) { return p.Find(url) }
func (*prefixes) Join(folder, name string) string          { return folder + "/" + name }
func (*prefixes) Size(file store.Entry) (int64, error)     { return file.Size, nil }

func (p *prefixes) List(folder string) ([]store.Entry, error) { return p.folders[folder+"/"], nil }

func (p *prefixes) Start(pattern string) (folder string, elements []string, err error) {
	pattern = strings.TrimRight(pattern, "/")
	literal := pattern
	if wild := strings.IndexAny(pattern, `*?[\`); wild >= 0 {
		literal = pattern[:wild]
		if _, err = path.Match(pattern, ""); err == nil {
			depth := strings.Count(pattern, "/") + 1
			err = p.load(literal, func(url string) bool {
				names := strings.Split(url, "/")
				matches, _ := path.Match(pattern, strings.Join(names[:min(depth, len(names))], "/"))
				return matches
			})
		}
	}
	end := strings.LastIndexByte(literal, '/')
	return pattern[:end], strings.Split(pattern[end+1:], "/"), err
}

// Glob gives the objects that the pattern matches, and those in the folders that it matches.
func (p *prefixes) Glob(url string) ([]store.Entry, error) {
	literal := url[:strings.IndexAny(url+"*", `*?[{\`)]
	start := strings.LastIndexByte(literal, '/') + 1
	pattern, onlyFolders := strings.TrimRight(url[start:], "/"), strings.HasSuffix(url, "/")
	if !doublestar.ValidatePattern(pattern) {
		return nil, path.ErrBadPattern
	}
	err := p.load(literal, func(url string) bool {
		name := url[start:]
		for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
			if (end < len(name) || !onlyFolders) && doublestar.MatchUnvalidated(pattern, name[:end]) && !hidesFrom(pattern, name[:end]) && isVisible(name[end:]) {
				return true
			}
		}
		return false
	})
	return p.objects, err
}

// Walk refuses to give the files of an unfinished output, and passes over folders without files.
func (p *prefixes) Walk(root store.Entry, visit func(Visit) error) error {
	files := []store.Entry{root}
	if root.Type.IsDir() {
		files = nil
		i, _ := slices.BinarySearchFunc(p.objects, store.Entry{Name: root.Name + "/"}, inWalkOrder)
		for ; i < len(p.objects) && strings.HasPrefix(p.objects[i].Name, root.Name+"/"); i++ {
			if isVisible(p.objects[i].Name[len(root.Name):]) {
				files = append(files, p.objects[i])
			}
		}
	}
	err := p.refuseUnfinished(func(output string) bool {
		return slices.ContainsFunc(files, func(file store.Entry) bool { return strings.HasPrefix(file.Name, output) })
	})
	if err != nil {
		return err
	}
	return walkSorted(Visit{Entry: root, IsRoot: true}, files, visit)
}

// walkSorted takes the files below an entry.
func walkSorted(at Visit, files []store.Entry, visit func(Visit) error) error {
	ok, err := enters(at, visit)
	for ok && err == nil && len(files) > 0 {
		inner, count := files[0], 1
		if name, _, isFolder := strings.Cut(inner.Name[len(at.Name)+1:], "/"); isFolder {
			inner = store.Entry{Name: at.Name + "/" + name, Type: fs.ModeDir}
			for count < len(files) && strings.HasPrefix(files[count].Name, inner.Name+"/") {
				count++
			}
		}
		err, files = walkSorted(Visit{Entry: inner}, files[:count], visit), files[count:]
	}
	return err
}
