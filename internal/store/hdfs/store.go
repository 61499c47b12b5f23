package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/hadoop/site"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/ranged"
)

var schemes = []string{"hdfs", "webhdfs", "swebhdfs"}

// Kinds are HDFS's lines in the registry. Each scheme has its own, since a port means something else in each.
func Kinds() (kinds []store.Kind) {
	for _, scheme := range schemes {
		kinds = append(kinds, store.Kind{
			Traits:  store.Traits{HasFolders: true, PinsVersions: true, ReaderMemory: ranged.Memory, WriterMemory: writerMemory},
			Schemes: []string{scheme}, Noun: "an HDFS URL", CheckName: checkURL, Canonical: canonical,
			Open: func(ctx context.Context, access store.Access) store.Store {
				return files{ctx, access.Node, access.Properties}
			},
		})
	}
	return kinds
}

func canonical(url string) string {
	f, err := find(url)
	if err != nil {
		return url
	}
	return "hdfs://" + f.name + strings.TrimSuffix(f.path, "/")
}

// files is the store.Store.
type files struct {
	job  context.Context
	node string
	// properties has the job's own values for store.ClientProperties.
	properties site.Settings
}

// A file is a path in a cluster. It may be a folder, or not exist.
type file struct {
	*cluster
	path string
}

func find(url string) (file, error) {
	used.Store(true)
	client, err := sharedClient()
	if err != nil {
		return file{}, err
	}
	found, err := client.clusterOf(url)
	return file{found, pathOf(url)}, err
}

// with does something to the file that a URL names.
func with(op, url string, do func(file) error) error {
	f, err := find(url)
	if err == nil {
		err = do(f)
	}
	return pathError(op, url, err)
}

func (f file) get(ctx context.Context, op string, how params, answer any) error {
	return f.do(ctx, &call{method: http.MethodGet, op: op, path: f.path, params: how, answer: answer})
}

func (f file) put(ctx context.Context, op string, how params) error {
	return f.do(ctx, &call{method: http.MethodPut, op: op, path: f.path, params: how})
}

// A status is WebHDFS's FileStatus.
type status struct {
	PathSuffix, Type, Owner, Group, Permission  string
	FileID, Length, BlockSize, ModificationTime int64
	Replication                                 int
}

func (s status) mode() fs.FileMode {
	bits, _ := strconv.ParseUint(s.Permission, 8, 32)
	mode := fs.FileMode(bits).Perm() | map[string]fs.FileMode{"DIRECTORY": fs.ModeDir, "SYMLINK": fs.ModeSymlink}[s.Type]
	if bits&0o1000 != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

// version outlasts a rename. A file that takes another's place has another id.
func (s status) version() string { return fmt.Sprint(s.FileID, "-", s.ModificationTime, "-", s.Length) }

func (f file) status(ctx context.Context) (status, error) {
	var answer struct{ FileStatus status }
	err := f.get(ctx, "GETFILESTATUS", nil, &answer)
	return answer.FileStatus, err
}

// list returns a folder's entries by name. The NameNode sends a thousand at a time, and puts é before a.
func (f file) list(ctx context.Context) (all []status, _ error) {
	for after := ""; ; after = all[len(all)-1].PathSuffix {
		var answer struct {
			DirectoryListing struct {
				PartialListing   struct{ FileStatuses struct{ FileStatus []status } }
				RemainingEntries int
			}
		}
		if err := f.get(ctx, "LISTSTATUS_BATCH", params{"startAfter": after}, &answer); err != nil {
			return nil, err
		}
		entries := answer.DirectoryListing.PartialListing.FileStatuses.FileStatus
		if len(entries) == 1 && entries[0].PathSuffix == "" { // A file lists itself.
			return nil, errNoFolder
		}
		all = append(all, entries...)
		if answer.DirectoryListing.RemainingEntries == 0 || len(entries) == 0 {
			slices.SortFunc(all, func(a, b status) int { return strings.Compare(a.PathSuffix, b.PathSuffix) })
			return all, nil
		}
	}
}

var errNoFolder = fmt.Errorf("it is not a folder: %w", fs.ErrNotExist)

func (f file) remove(ctx context.Context) error {
	return f.do(ctx, &call{method: http.MethodDelete, op: "DELETE", path: f.path, params: params{"recursive": "true"}})
}

// rename takes NONE or OVERWRITE. With no option at all, HDFS would move a file into a folder that is in the way.
func (f file) rename(ctx context.Context, to, option string) error {
	k := &call{method: http.MethodPut, op: "RENAME", path: f.path, params: params{"destination": to, "renameoptions": option}}
	err := f.do(ctx, k)
	if k.repeated && errors.Is(err, fs.ErrNotExist) { // Perhaps only the first answer was lost.
		_, err = file{f.cluster, to}.status(ctx)
	}
	return err
}

func (files) Stat(ctx context.Context, url string) (info store.Info, _ error) {
	err := with("stat", url, func(f file) error {
		s, err := f.status(ctx)
		if err == nil {
			info = store.Info{Mode: s.mode(), Size: s.Length, Version: s.version(), BlockSize: s.BlockSize}
		}
		return err
	})
	return info, err
}

func (files) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		err := with("list", folder, func(f file) error {
			entries, err := f.list(ctx)
			for _, s := range entries {
				if !isUnfinished(s.PathSuffix) && !yield(store.Entry{Name: s.PathSuffix, Type: s.mode().Type(), Size: s.Length}, nil) {
					break
				}
			}
			return err
		})
		if err != nil {
			yield(store.Entry{}, err)
		}
	}
}

func (s files) Remove(_ context.Context, urls ...string) error {
	ctx, cancel := lingering(s.job)
	defer cancel()
	for _, url := range urls {
		if err := with("remove", url, func(f file) error { return f.remove(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (s files) MkdirAll(ctx context.Context, folder string) error {
	return with("mkdir", folder, func(f file) error { return f.put(ctx, "MKDIRS", permissions(s.settingsFor(f), 0o777)) })
}

// Rename replaces nothing, not even a file or an empty folder.
func (files) Rename(ctx context.Context, from, to string) error {
	return with("rename", from, func(f file) error {
		target, err := find(to)
		if err == nil && target.name != f.name {
			err = fmt.Errorf("%s is in another cluster", to)
		}
		if err != nil {
			return err
		}
		return f.rename(ctx, target.path, "NONE")
	})
}

func (s files) Prune(_ context.Context, folder string, keep func(string) bool) error {
	ctx, cancel := lingering(s.job)
	defer cancel()
	return with("remove", folder, func(f file) error {
		entries, err := f.list(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for _, entry := range entries {
			if err == nil && (isUnfinished(entry.PathSuffix) || !keep(entry.PathSuffix)) {
				err = file{f.cluster, path.Join(f.path, entry.PathSuffix)}.remove(ctx)
			}
		}
		return err
	})
}

func (s files) CleanupContext() context.Context {
	ctx, _ := lingering(s.job) // It ends with the job's.
	return ctx
}

// lingering returns a context that ends a moment after the job's.
func lingering(job context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(job))
	stop := context.AfterFunc(job, func() { time.AfterFunc(timing.grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
