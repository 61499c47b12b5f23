package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"syscall"

	"github.com/mrstream/mrstream/internal/store"
)

// blockSize is what Hadoop says of a local file.
const blockSize = 32 << 20

func (disk) Describe(_ context.Context, path string) (store.Attributes, error) {
	info, err := os.Stat(path)
	if err != nil {
		return store.Attributes{}, err
	}
	return attributes(info), nil
}

func (disk) DescribeAll(_ context.Context, folder string) (all []store.Attributes, _ error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			all = append(all, attributes(info))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return all, err
}

func attributes(info fs.FileInfo) store.Attributes {
	stat := info.Sys().(*syscall.Stat_t)
	owners := ownerNames(stat.Uid, stat.Gid)
	return store.Attributes{
		Name: info.Name(), Mode: info.Mode(), Owner: owners[0], Group: owners[1], Modified: info.ModTime(),
		Size: info.Size(), BlockSize: blockSize, Replication: 1,
	}
}

// knownOwners spares each file of a listing a search of the system's users and groups.
var knownOwners sync.Map

// ownerNames gives the number of a user or group that has no name.
func ownerNames(uid, gid uint32) [2]string {
	key := [2]uint32{uid, gid}
	if known, ok := knownOwners.Load(key); ok {
		return known.([2]string)
	}
	names := [2]string{strconv.Itoa(int(uid)), strconv.Itoa(int(gid))}
	if owner, err := user.LookupId(names[0]); err == nil {
		names[0] = owner.Username
	}
	if group, err := user.LookupGroupId(names[1]); err == nil {
		names[1] = group.Name
	}
	knownOwners.Store(key, names)
	return names
}

func (disk) Chmod(_ context.Context, path string, mode fs.FileMode) error {
	return os.Chmod(path, mode)
}

func (disk) Chown(_ context.Context, path, owner, group string) error {
	uid, gid := -1, -1
	if owner != "" {
		found, err := user.Lookup(owner)
		if err != nil {
			return err
		}
		uid, _ = strconv.Atoi(found.Uid) // On Unix it is a number.
	}
	if group != "" {
		found, err := user.LookupGroup(group)
		if err != nil {
			return err
		}
		gid, _ = strconv.Atoi(found.Gid)
	}
	return os.Chown(path, uid, gid)
}
