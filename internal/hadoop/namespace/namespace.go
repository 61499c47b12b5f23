// Package namespace says what a path means to the hadoop command: a file in HDFS, in the folder
// that plays HDFS, or on this machine.
package namespace

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// folderServer is the name that the folder goes by, unless a command gives it another.
const folderServer = "localhost:9000"

// A Namespace has a default file system, to which paths without a scheme belong.
type Namespace struct {
	Files          stores.Set
	scheme, server string
	// folder plays HDFS. It is "" where a real one is configured.
	folder string
	// hdfsServer is what hdfs:/// stands for.
	hdfsServer string
}

// Open takes the folder that plays HDFS unless the configuration names a real one, and any
// fs.defaultFS that overrides the configuration's.
func Open(files stores.Set, folder, defaultFS string) (*Namespace, error) {
	n := &Namespace{Files: files}
	configured, isReal, err := readSite(files)
	if err != nil {
		return nil, err
	}
	if !isReal {
		n.hdfsServer = folderServer
		if n.folder, err = filepath.EvalSymlinks(folder); err != nil {
			return nil, fmt.Errorf("the folder that plays HDFS is missing; run mrstream hadoop-home again: %w", err)
		}
	}
	for _, uri := range []string{"hdfs:///", configured, defaultFS} {
		if err := n.setDefault(strings.TrimSpace(uri)); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// readSite returns the configuration's default file system, and whether it describes an HDFS.
func readSite(files stores.Set) (defaultFS string, isReal bool, err error) {
	site, ok := store.As[store.Site](files.For("hdfs:///"))
	if !ok {
		return "", false, nil
	}
	var values [3]string
	for i, name := range []string{"fs.defaultFS", "fs.default.name", "dfs.nameservices"} {
		if values[i], err = site.Setting(name); err != nil {
			return "", false, err
		}
	}
	defaultFS = cmp.Or(values[0], values[1])
	scheme, _, _ := splitURI(defaultFS)
	return defaultFS, strings.HasSuffix(scheme, "hdfs") || values[2] != "", nil
}

func (n *Namespace) setDefault(uri string) error {
	scheme, server, _ := splitURI(uri)
	switch {
	case uri == "":
	case uri == "local" || scheme == "file":
		n.scheme, n.server = "file", ""
	case scheme == "" && !strings.Contains(uri, "/"): // Hadoop's old HOST:PORT.
		return n.setDefault("hdfs://" + uri)
	case scheme == "hdfs":
		n.hdfsServer = cmp.Or(server, n.hdfsServer)
		n.scheme, n.server = scheme, n.hdfsServer
	case scheme == "" || stores.HasUnknownScheme(scheme+"://"):
		return fmt.Errorf("fs.defaultFS=%s names no file system that mrstream has; give hdfs://HOST:PORT or file:///", uri)
	default:
		n.scheme, n.server = scheme, server
	}
	return nil
}

// Default returns the value of fs.defaultFS.
func (n *Namespace) Default() string {
	if n.scheme == "file" {
		return "file:///"
	}
	return n.scheme + "://" + n.server
}

// Local returns the namespace in which paths without a scheme are this machine's.
func (n *Namespace) Local() *Namespace {
	local := *n
	local.scheme, local.server = "file", ""
	return &local
}

// IsLocal reports whether a path is this machine's. In a nil Namespace, all are taken to be.
func (n *Namespace) IsLocal(given string) bool {
	scheme, _, _ := splitURI(given)
	return n == nil || cmp.Or(scheme, n.scheme) == "file"
}

var uriPattern = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*)(.*)|(/.*))$`)

// namesServer matches what Hadoop takes for a server without a scheme, as "/$UNSET/logs" is.
var namesServer = regexp.MustCompile(`^//[^/]`)

// splitURI takes what has no scheme for a path. As in Hadoop, nothing is unescaped.
func splitURI(given string) (scheme, server, rest string) {
	match := uriPattern.FindStringSubmatch(given)
	if match == nil {
		return "", "", given
	}
	return strings.ToLower(match[1]), match[2], cmp.Or(match[3], match[4], "/")
}

// Resolve returns the one file or folder that a path names, which need not exist.
func (n *Namespace) Resolve(given string) (Path, error) {
	p, err := n.parse(given)
	if err != nil {
		return p, err
	}
	return p, p.confine()
}

func (n *Namespace) parse(given string) (p Path, err error) {
	scheme, server, rest := splitURI(given)
	p = Path{Shown: given, scheme: cmp.Or(scheme, n.scheme), server: server}
	switch {
	case given == "":
		return p, ErrEmpty
	case scheme == "" && p.scheme != "file" && namesServer.MatchString(given):
		return p, fmt.Errorf("`%s': No FileSystem for scheme \"null\"; a path starts with one slash, or with hdfs://", given)
	case scheme == "":
		p.server = n.server
	case scheme == "file" && server != "" && server != "localhost":
		return p, fmt.Errorf("`%s': names the host %s; a file: URI starts with file:/// and an absolute path", given, server)
	case scheme == "hdfs":
		p.server = cmp.Or(server, n.hdfsServer)
	case scheme != "file" && stores.HasUnknownScheme(scheme+"://"):
		return p, fmt.Errorf("No FileSystem for scheme %q", scheme) //nolint:staticcheck // Hadoop's words.
	}
	if scheme != "" {
		p.prefix = scheme + "://" + server
	}
	if p.scheme == "hdfs" {
		p.root = n.folder
	}
	if !path.IsAbs(rest) {
		if p.start, err = n.start(p); err != nil {
			return p, err
		}
	}
	if p.root == "" && p.scheme != "file" && !filepath.IsLocal("./"+p.start+"/"+rest) {
		return p, fmt.Errorf("`%s': Is not a valid DFS filename, since it leads above the root", given)
	}
	p.absolute = path.Join("/", p.start, rest) // No ".." is left, so none leads out of the folder.
	return p, nil
}

// start returns the folder that a relative path starts from.
func (n *Namespace) start(p Path) (string, error) {
	if p.scheme == "file" {
		return syscall.Getwd()
	}
	return n.Home(p)
}

// Home returns the user's folder on a path's server.
func (n *Namespace) Home(p Path) (string, error) {
	server := p.at("/").Name()
	if site, ok := store.As[store.Site](n.Files.For(server)); ok {
		return site.Home(n.Files.Context(), server)
	}
	return HomeFolder(), nil
}

// HomeFolder returns the user's folder in the folder that plays HDFS.
func HomeFolder() string {
	name := cmp.Or(os.Getenv("HADOOP_USER_NAME"), os.Getenv("USER"))
	if name == "" {
		if current, err := user.Current(); err == nil {
			name = current.Username
		}
	}
	return path.Join("/user", name)
}

// Mount returns the folder that plays HDFS, or "", and the URI of its root.
func (n *Namespace) Mount() (folder, uri string) { return n.folder, "hdfs://" + n.hdfsServer }
