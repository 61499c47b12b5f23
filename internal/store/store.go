// Package store says what mrstream needs from a place that holds files. Each kind of store is a
// package below this one, and package stores sends each name to the store that it belongs to.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
)

// A Store holds files. Their names are whole: a local path, or a URL with its scheme. The error
// for a missing file is fs.ErrNotExist, and an *fs.PathError has the name as it was given, since
// users see it. What only some stores can do is in optional.go.
type Store interface {
	// Stat follows symbolic links.
	Stat(ctx context.Context, name string) (Info, error)
	// List yields what is directly in a folder, sorted by name. A store without folders yields
	// every file whose name starts with the given text, at any depth.
	List(ctx context.Context, folder string) iter.Seq2[Entry, error]
	// Open takes a version from Stat, or "" for any. A missing file may fail only the first read.
	Open(ctx context.Context, name, version string) (Reader, error)
	// Create makes a file, or replaces one. Only this machine's store may need its folder to exist.
	Create(ctx context.Context, name string) (Writer, error)
	// Remove removes files, and real folders with all that they hold. A missing one is no error.
	Remove(ctx context.Context, names ...string) error
}

// A Kind describes one kind of store, for the registry in package stores. A store with URLs sets
// every field but the last two.
type Kind struct {
	Traits
	// Schemes start its URLs. The first is the usual spelling.
	Schemes []string
	// Noun is what messages call one of its URLs, such as "an S3 URL".
	Noun string
	// Open does no work, since most jobs never use the store. The context is the job's.
	Open func(context.Context, Access) Store
	// CheckName refuses a URL that can name no file. Its error is safe to show, as the URL may not be.
	CheckName func(url string) error
	// CheckDestination is CheckName for a folder that a job is to write in, and may be stricter.
	CheckDestination func(url string) error
	// Canonical returns the same text for all URLs of one file, where they can differ by more than Clean mends.
	Canonical func(url string) string
}

// Traits are what the rest of mrstream may ask about a store.
type Traits struct {
	// OnThisMachine is set if names are paths, which package os and scripts can open.
	OnThisMachine bool
	// HasFolders is set if a folder is a thing of its own, and not just the start of some names.
	// Such a store implements Folders.
	HasFolders bool
	// PinsVersions is set if reads fail with ErrReplaced unless the file has the version that was opened.
	PinsVersions bool
	// ReaderMemory and WriterMemory are the bytes that an open file holds.
	ReaderMemory, WriterMemory int64
}

// TrashProperty turns on Hadoop's trash.
const TrashProperty = "fs.trash.interval"

// ClientProperties are Hadoop's settings for how a client makes and removes files.
var ClientProperties = []string{"dfs.replication", "dfs.blocksize", "dfs.block.size", "fs.permissions.umask-mode", TrashProperty}

// Access is how one job asks for files. It is given when the stores are opened.
type Access struct {
	// Unsigned reads the inputs without credentials.
	Unsigned bool
	// Own lists the folders that the job writes to. They need credentials even if the inputs don't.
	Own []string
	// RequesterPays accepts the charges for reading another's data.
	RequesterPays bool
	// Properties has the job's own values for ClientProperties.
	Properties map[string]string `json:",omitempty"`
	// Node names the cluster's node that this process runs on. Copies of a file there are read first.
	Node string `json:"-"`
}

// Info describes a file.
type Info struct {
	Mode fs.FileMode
	Size int64
	// Version changes whenever the content may have, even if the old time was put back.
	Version string
	// Label is what Claimer.WriteLabelled was given.
	Label string
	// BlockSize is set by a store that cuts its files into blocks of that size.
	BlockSize int64
	// Owner, Device and Status are known for local files. Status helps to tell why Version has changed.
	Owner  int
	Device uint64
	Status Status
}

// SameFile reports whether two names are known to lead to one file.
func (i Info) SameFile(other Info) bool {
	return i.Status.Inode != 0 && i.Device == other.Device && i.Status.Inode == other.Status.Inode
}

// Status is what a local file's inode says, beside its size and its time of change.
type Status struct {
	Inode    uint64
	Modified int64
	// Access stands for the mode, the owners and the count of links.
	Access string
}

// An Entry is one result of a listing.
type Entry struct {
	// Name is the rest of the name, after what was listed.
	Name string
	// Type does not follow a symbolic link. It is fs.ModeDir for an object that only stands for a folder.
	Type fs.FileMode
	// Size is left out by a store with folders, where it may cost a call for each file.
	Size int64
}

// A Reader is a file that is open for reading. ReadAt may be called concurrently.
type Reader interface {
	io.ReadCloser
	io.ReaderAt
	// Expect says that [from, to) is about to be read in order.
	Expect(from, to int64)
	// Uncache says that [from, to) will not be read again.
	Uncache(from, to int64)
	// Local returns the system's file, which can be spliced into a pipe, or nil.
	Local() *os.File
}

// A Lender is a Reader whose bytes are in memory.
type Lender interface {
	// Lend returns so many bytes without a copy, or nil if it cannot. They must not be changed.
	Lend(at int64, size int) []byte
}

// A Writer is a file that is being written. It needs a Commit or an Abort.
type Writer interface {
	io.Writer
	// StartSync sends what was written on its way, so that a later Sync has less to wait for.
	StartSync()
	// Commit completes the file. Only this machine's store may show any of it before then.
	Commit() error
	// Abort leaves nothing of what was written.
	Abort()
}

// NoHints is embedded by a Reader or Writer whose store has no use for Expect, Uncache, Local or StartSync.
type NoHints struct{}

func (NoHints) Expect(int64, int64)  {}
func (NoHints) Uncache(int64, int64) {}
func (NoHints) Local() *os.File      { return nil }
func (NoHints) StartSync()           {}

// ErrReplaced reports a file that is not the version that was asked for.
var ErrReplaced = errors.New("it was replaced while the job was running; run the job again once its input has stopped changing")

// Reason returns an error without its operation and name, for a caller that has better ones.
func Reason(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Split returns a URL's bucket or server, and the rest. Nothing in it is escaped.
func Split(url string) (root, key string) {
	_, rest, _ := strings.Cut(url, "://")
	root, key, _ = strings.Cut(rest, "/")
	return root, key
}

// Parents returns the folders that a URL is in, each with its final slash, from the root down.
func Parents(url string) (folders []string) {
	_, key := Split(url)
	for i := max(len(url)-len(key)-1, 0); i < len(url); i++ {
		if url[i] == '/' {
			folders = append(folders, url[:i+1])
		}
	}
	return folders
}
