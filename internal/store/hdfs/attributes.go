package hdfs

import (
	"context"
	"io/fs"
	"path"
	"strconv"
	"time"

	"github.com/mrstream/mrstream/internal/store"
)

func (s status) attributes(name string) store.Attributes {
	return store.Attributes{
		Name: name, Mode: s.mode(), Owner: s.Owner, Group: s.Group, Modified: time.UnixMilli(s.ModificationTime),
		Size: s.Length, BlockSize: s.BlockSize, Replication: s.Replication,
	}
}

func (files) Describe(ctx context.Context, url string) (found store.Attributes, _ error) {
	err := with("stat", url, func(f file) error {
		s, err := f.status(ctx)
		found = s.attributes(path.Base(f.path))
		return err
	})
	return found, err
}

func (files) DescribeAll(ctx context.Context, folder string) (found []store.Attributes, _ error) {
	err := with("list", folder, func(f file) error {
		entries, err := f.list(ctx)
		for _, s := range entries {
			found = append(found, s.attributes(s.PathSuffix))
		}
		return err
	})
	return found, err
}

func (files) Chmod(ctx context.Context, url string, mode fs.FileMode) error {
	bits := uint64(mode.Perm())
	if mode&fs.ModeSticky != 0 {
		bits |= 0o1000
	}
	return with("chmod", url, func(f file) error {
		return f.put(ctx, "SETPERMISSION", params{"permission": strconv.FormatUint(bits, 8)})
	})
}

func (files) Chown(ctx context.Context, url, owner, group string) error {
	return with("chown", url, func(f file) error { return f.put(ctx, "SETOWNER", params{"owner": owner, "group": group}) })
}

func (files) Setting(name string) (string, error) {
	client, err := sharedClient()
	return client.settings[name], err
}

func (files) Home(ctx context.Context, url string) (string, error) {
	var answer struct{ Path string }
	err := with("find the home folder in", url, func(f file) error { return file{f.cluster, "/"}.get(ctx, "GETHOMEDIRECTORY", nil, &answer) })
	return answer.Path, err
}

func (s files) KeepsTrash(ctx context.Context, url string) (keeps bool, _ error) {
	err := with("ask about the trash of", url, func(f file) error {
		var answer struct {
			FsServerDefaults struct{ TrashInterval float64 }
		}
		err := file{f.cluster, "/"}.get(ctx, "GETSERVERDEFAULTS", nil, &answer)
		own, _ := strconv.ParseFloat(s.settingsFor(f)[store.TrashProperty], 64)
		keeps = own > 0 || answer.FsServerDefaults.TrashInterval > 0
		return err
	})
	return keeps, err
}
