// Package site reads Hadoop's configuration files.
package site

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// deepest bounds includes within includes, and properties that stand for others.
const deepest = 20

// A Property is one entry of a file.
type Property struct {
	Name, Value string
	// Final keeps later files from changing it.
	Final bool
}

// An element is a <configuration>, or anything in one.
type element struct {
	XMLName   xml.Name
	Name      string    `xml:"name"`
	Value     string    `xml:"value"`
	Final     string    `xml:"final"`
	NameAttr  string    `xml:"name,attr"`
	ValueAttr string    `xml:"value,attr"`
	FinalAttr string    `xml:"final,attr"`
	Href      string    `xml:"href,attr"`
	Fallback  *element  `xml:"fallback"`
	Children  []element `xml:",any"`
}

// Read returns a file's properties in order, with those of the files that it includes.
func Read(path string) ([]Property, error) { return read(path, 0) }

func read(path string, depth int) ([]Property, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if !strings.EqualFold(charset, "ISO-8859-1") && !strings.EqualFold(charset, "US-ASCII") {
			return nil, errors.New("save it as UTF-8")
		}
		return charmap.ISO8859_1.NewDecoder().Reader(input), nil
	}
	var root element
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("it is not a <configuration> in UTF-8 XML: %w", err)
	}
	if depth == 0 && root.XMLName.Local != "configuration" {
		return nil, fmt.Errorf("it is not a <configuration> but a <%s>", root.XMLName.Local)
	}
	return root.properties(filepath.Dir(path), depth)
}

func (e element) properties(folder string, depth int) (all []Property, _ error) {
	switch e.XMLName.Local {
	case "property":
		final := strings.TrimSpace(cmp.Or(e.Final, e.FinalAttr)) == "true"
		return []Property{{strings.TrimSpace(cmp.Or(e.Name, e.NameAttr)), cmp.Or(e.Value, e.ValueAttr), final}}, nil
	case "include":
		return e.include(folder, depth)
	}
	for _, child := range e.Children {
		more, err := child.properties(folder, depth)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func (e element) include(folder string, depth int) ([]Property, error) {
	if depth == deepest {
		return nil, errors.New("the files include each other without end")
	}
	path := strings.TrimPrefix(e.Href, "file:")
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	included, err := read(path, depth+1)
	switch {
	case errors.Is(err, fs.ErrNotExist) && e.Fallback != nil:
		return e.Fallback.properties(folder, depth)
	case err != nil && depth == 0:
		return nil, fmt.Errorf("it includes %s: %v", e.Href, err) //nolint:errorlint // The including file is not the one that is missing.
	}
	return included, err
}

// Settings are a site's properties by name, with references to others resolved.
type Settings map[string]string

// Folder returns the folder of the site's files, or "".
func Folder() string {
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		return cmp.Or(os.Getenv("HADOOP_CONF_DIR"), filepath.Join(home, "etc/hadoop"))
	}
	return os.Getenv("HADOOP_CONF_DIR")
}

// Load reads core-site.xml and hdfs-site.xml in Folder. Either may be missing.
func Load() (Settings, error) {
	written, final := Settings{}, map[string]bool{}
	if Folder() == "" {
		return written, nil
	}
	for _, name := range []string{"core-site.xml", "hdfs-site.xml"} {
		path := filepath.Join(Folder(), name)
		properties, err := Read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read Hadoop's configuration %s: %w", path, err)
		}
		for _, p := range properties {
			if p.Name == "fs.default.name" {
				p.Name = "fs.defaultFS"
			}
			if !final[p.Name] && p.Value != "" {
				written[p.Name] = p.Value
			}
			final[p.Name] = final[p.Name] || p.Final
		}
	}
	resolved, reference := Settings{}, regexp.MustCompile(`\$\{[^${} ]+\}`)
	for name, value := range written {
		for i := 0; i < deepest && len(value) < 1<<16; i++ {
			value = reference.ReplaceAllStringFunc(value, written.standsFor)
		}
		resolved[name] = strings.TrimSpace(value)
	}
	return resolved, nil
}

// standsFor takes ${NAME}, ${env.NAME}, ${env.NAME-DEFAULT} or ${env.NAME:-DEFAULT}, and leaves what is unknown as it is.
func (s Settings) standsFor(reference string) string {
	name := reference[2 : len(reference)-1]
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		variable, fallback, hasFallback := strings.Cut(variable, "-")
		variable, evenIfEmpty := strings.CutSuffix(variable, ":")
		value, isSet := os.LookupEnv(variable)
		switch {
		case isSet && (value != "" || !evenIfEmpty):
			return value
		case hasFallback:
			return fallback
		}
	}
	if name == "user.name" {
		return Login()
	}
	return cmp.Or(s[name], reference)
}

// Login returns the name of the user who runs this process.
func Login() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
}

// List returns the items of a property that commas separate.
func (s Settings) List(name string) []string {
	return strings.Fields(strings.ReplaceAll(s[name], ",", " "))
}
