package store

import (
	"context"
	"io/fs"
	"time"
)

// Attributes are what hadoop fs shows of a file or folder.
type Attributes struct {
	// Name is the last element of the name.
	Name string
	// Mode has the type, the permissions and fs.ModeSticky.
	Mode         fs.FileMode
	Owner, Group string
	Modified     time.Time
	// These three are 0 for a folder in HDFS.
	Size, BlockSize int64
	Replication     int
}

// An Attributed store has folders, owners and permissions. hadoop fs works on no other.
type Attributed interface {
	// Describe follows symbolic links.
	Describe(ctx context.Context, name string) (Attributes, error)
	// DescribeAll describes what is directly in a folder, sorted by name. It follows no links.
	DescribeAll(ctx context.Context, folder string) ([]Attributes, error)
	Chmod(ctx context.Context, name string, mode fs.FileMode) error
	// Chown leaves an empty owner or group as it is.
	Chown(ctx context.Context, name, owner, group string) error
}

// A Site is a store that Hadoop's configuration folder describes.
type Site interface {
	// Setting returns a property of core-site.xml or hdfs-site.xml, or "". It calls no server.
	Setting(name string) (string, error)
	// Home returns the path that relative names start from on a URL's server, such as /user/ada.
	Home(ctx context.Context, url string) (string, error)
	// KeepsTrash reports whether fs.trash.interval is above 0, on a URL's server or in the configuration.
	KeepsTrash(ctx context.Context, url string) (bool, error)
}
