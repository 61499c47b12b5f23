// Package stores is the rest of mrstream's one way to files. It knows every kind of store,
// and sends each name to the one that it belongs to.
package stores

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/hdfs"
	"github.com/mrstream/mrstream/internal/store/local"
	"github.com/mrstream/mrstream/internal/store/s3"
)

// kinds is the registry. The first takes the names that no other does.
var kinds = append([]store.Kind{local.Kind, s3.Kind}, hdfs.Kinds()...)

// kindOf returns a place in kinds.
func kindOf(name string) int {
	scheme, _, isURL := strings.Cut(name, "://")
	if !isURL {
		return 0
	}
	scheme = strings.ToLower(scheme)
	return max(slices.IndexFunc(kinds, func(kind store.Kind) bool { return slices.Contains(kind.Schemes, scheme) }), 0)
}

// TraitsOf describes the store that a name belongs to.
func TraitsOf(name string) store.Traits { return kinds[kindOf(name)].Traits }

// HasUnknownScheme reports whether a name looks like a URL, but belongs to no store that takes URLs.
func HasUnknownScheme(name string) bool { return kindOf(name) == 0 && strings.Contains(name, "://") }

// Schemes lists the URLs that mrstream takes, for a message: "s3://, hdfs:// or webhdfs://".
func Schemes() string {
	var schemes []string
	for _, kind := range kinds[1:] {
		schemes = append(schemes, kind.Schemes[0]+"://")
	}
	last := len(schemes) - 1
	return strings.Join(schemes[:last], ", ") + " or " + schemes[last]
}

// Join is filepath.Join, but leaves a URL's slashes and dots alone.
func Join(folder, name string) string {
	if kindOf(folder) == 0 {
		return filepath.Join(folder, name)
	}
	scheme, rest, _ := strings.Cut(folder, "://")
	return scheme + "://" + strings.TrimRight(rest, "/") + "/" + name
}

// Clean returns the one spelling of a name. A URL gets its usual scheme, and no final slash.
// Its dots are resolved only in a store with folders.
func Clean(name string) string {
	kind := kindOf(name)
	if kind == 0 {
		return filepath.Clean(name)
	}
	_, rest, _ := strings.Cut(name, "://")
	if kinds[kind].HasFolders {
		server, key := store.Split(name)
		return kinds[kind].Schemes[0] + "://" + server + path.Clean("/"+key)
	}
	return kinds[kind].Schemes[0] + "://" + strings.TrimRight(rest, "/")
}

// Canonical is Clean for comparing names. It also sees through the several names that a server may have.
func Canonical(name string) string {
	if canonical := kinds[kindOf(name)].Canonical; canonical != nil {
		return canonical(name)
	}
	return Clean(name)
}

// CheckName refuses a URL that can name no file, and a path that was meant as a URL but lacks a slash.
func CheckName(name string) error {
	if kind := kindOf(name); kind != 0 {
		return kinds[kind].CheckName(name)
	}
	scheme, rest, hasColon := strings.Cut(name, ":")
	meant := scheme + "://" + strings.TrimLeft(rest, "/")
	if !hasColon || kindOf(meant) == 0 {
		return nil
	}
	if TraitsOf(meant).HasFolders && strings.HasPrefix(rest, "/") { // Hadoop takes hdfs:/data for a path on the default cluster.
		meant = scheme + "://" + rest
	}
	if err := CheckName(meant); err != nil {
		return err
	}
	return fmt.Errorf("%s is not %s; write %s, or ./%[1]s for a path on this machine", name, kinds[kindOf(meant)].Noun, meant)
}

// CheckDestination is CheckName for a folder that a job is to write in.
func CheckDestination(name string) error {
	if check := kinds[kindOf(name)].CheckDestination; check != nil {
		return check(name)
	}
	return CheckName(name)
}
