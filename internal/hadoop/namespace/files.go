package namespace

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// A File is a file or a folder that exists.
type File struct {
	Path
	Attributes store.Attributes
}

// IsFolder reports whether it is one.
func (f File) IsFolder() bool { return f.Attributes.Mode.IsDir() }

// What HDFS has unless it is told otherwise.
const (
	hdfsGroup     = "supergroup"
	hdfsBlockSize = 128 << 20
)

// ownersAttribute holds OWNER:GROUP in the folder that plays HDFS, whose users need not be this machine's.
const ownersAttribute = "user.mrstream.owners"

func (n *Namespace) attributed(p Path) (store.Attributed, error) {
	able, ok := store.As[store.Attributed](n.Files.For(p.Name()))
	if !ok {
		return nil, fmt.Errorf("hadoop fs works on HDFS and file: paths, and not on %s:, which only jobs can read and write", p.scheme)
	}
	return able, nil
}

// Describe finds a file or folder.
func (n *Namespace) Describe(p Path) (File, error) {
	files, err := n.attributed(p)
	if err = cmp.Or(err, p.confine()); err != nil {
		return File{Path: p}, err
	}
	attributes, err := files.Describe(n.Files.Context(), p.Name())
	return p.with(attributes), err
}

// List returns what is in a folder, by name, but not the work folders of jobs, which HDFS would not hold.
// A symbolic link is left for Describe to follow or refuse.
func (n *Namespace) List(folder Path) (inner []File, _ error) {
	files, err := n.attributed(folder)
	if err != nil {
		return nil, err
	}
	all, err := files.DescribeAll(n.Files.Context(), folder.Name())
	for _, attributes := range all {
		if folder.root == "" || !stage.IsWorkFolder(attributes.Name, attributes.Mode) {
			inner = append(inner, folder.Join(attributes.Name).with(attributes))
		}
	}
	return inner, err
}

func (p Path) with(a store.Attributes) File {
	if p.root == "" {
		return File{p, a}
	}
	owner, group := p.owners()
	a.Owner, a.Group, a.BlockSize = cmp.Or(owner, a.Owner), cmp.Or(group, hdfsGroup), hdfsBlockSize
	if a.Mode.IsDir() {
		a.Size, a.BlockSize, a.Replication = 0, 0, 0
	}
	return File{p, a}
}

// owners returns what Chown has recorded, if anything.
func (p Path) owners() (owner, group string) {
	var value [512]byte
	length, _ := unix.Lgetxattr(p.Name(), ownersAttribute, value[:])
	owner, group, _ = strings.Cut(string(value[:max(length, 0)]), ":")
	return owner, group
}

// Chown leaves an empty owner or group as it is.
func (n *Namespace) Chown(p Path, owner, group string) error {
	if p.root != "" {
		oldOwner, oldGroup := p.owners()
		return unix.Lsetxattr(p.Name(), ownersAttribute, []byte(cmp.Or(owner, oldOwner)+":"+cmp.Or(group, oldGroup)), 0)
	}
	files, err := n.attributed(p)
	if err != nil {
		return err
	}
	return files.Chown(n.Files.Context(), p.Name(), owner, group)
}

// Chmod sets the permissions and the sticky bit.
func (n *Namespace) Chmod(p Path, mode fs.FileMode) error {
	files, err := n.attributed(p)
	if err != nil {
		return err
	}
	return files.Chmod(n.Files.Context(), p.Name(), mode)
}

// Trash returns the folder that takes what is removed from a path's file system, if it keeps one.
func (n *Namespace) Trash(p Path) (trash Path, keeps bool, err error) {
	site, ok := store.As[store.Site](n.Files.For(p.Name()))
	if !ok {
		return trash, false, nil
	}
	if keeps, err = site.KeepsTrash(n.Files.Context(), p.Name()); !keeps {
		return trash, false, err
	}
	home, err := n.Home(p)
	return p.at(home).Join(".Trash"), true, err
}
