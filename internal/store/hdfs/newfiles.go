package hdfs

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mrstream/mrstream/internal/hadoop/site"
	"github.com/mrstream/mrstream/internal/store"
)

// settingsFor returns the store.ClientProperties: the job's, or else the site's.
func (s files) settingsFor(f file) site.Settings {
	settings := site.Settings{}
	for _, name := range store.ClientProperties {
		settings[name] = cmp.Or(s.properties[name], f.settings[name])
	}
	settings["dfs.blocksize"] = cmp.Or(s.properties["dfs.blocksize"], s.properties["dfs.block.size"], settings["dfs.blocksize"], settings["dfs.block.size"])
	return settings
}

// creation returns the parameters of CREATE. It leaves to the cluster what is not set.
func creation(settings site.Settings) params {
	how := permissions(settings, 0o666)
	how["replication"], how["blocksize"] = settings["dfs.replication"], settings["dfs.blocksize"]
	if bytes, err := humanize.ParseBytes(how["blocksize"] + "iB"); err == nil { // As in 128m.
		how["blocksize"] = strconv.FormatUint(bytes, 10)
	}
	return how
}

// permissions returns what a new file or folder gets. The unmasked ones count under a default ACL.
func permissions(settings site.Settings, unmasked uint64) params {
	written := cmp.Or(settings["fs.permissions.umask-mode"], "022")
	umask, err := strconv.ParseUint(written, 8, 32)
	if err != nil {
		umask = symbolicUmask(written)
	}
	return params{"permission": strconv.FormatUint(unmasked&^umask, 8), "unmaskedpermission": strconv.FormatUint(unmasked, 8)}
}

// symbolicUmask takes what is allowed, as in u=rwx,g=rx,o=.
func symbolicUmask(allowed string) uint64 {
	umask := uint64(0o777)
	for clause := range strings.SplitSeq(allowed, ",") {
		who, what, _ := strings.Cut(clause, "=")
		for bit := range 9 {
			if strings.ContainsAny(who, "a"+string("ogu"[bit/3])) && strings.ContainsRune(what, rune("xwr"[bit%3])) {
				umask &^= 1 << bit
			}
		}
	}
	return umask
}
