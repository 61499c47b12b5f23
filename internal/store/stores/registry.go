// Package stores is the rest of mrstream's one way to files. It knows every kind of store,
// and sends each name to the one that it belongs to.
package stores

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/local"
	"github.com/mrstream/mrstream/internal/store/s3"
)

// kinds is the registry. The first takes the names that no other does.
var kinds = []store.Kind{
	local.Kind,
	s3.Kind,
}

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

// Schemes lists the URLs that mrstream takes, for a message: "s3://".
func Schemes() string {
	var schemes []string
	for _, kind := range kinds[1:] {
		schemes = append(schemes, kind.Schemes[0]+"://")
	}
	return strings.Join(schemes, " or ")
}

// Join is filepath.Join, but leaves a URL's slashes and dots alone.
func Join(folder, name string) string {
	if kindOf(folder) == 0 {
		return filepath.Join(folder, name)
	}
	return strings.TrimRight(folder, "/") + "/" + name
}

// Clean returns the one spelling of a name. A URL gets its usual scheme, and no final slash.
func Clean(name string) string {
	kind := kindOf(name)
	if kind == 0 {
		return filepath.Clean(name)
	}
	_, rest, _ := strings.Cut(name, "://")
	return kinds[kind].Schemes[0] + "://" + strings.TrimRight(rest, "/")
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
