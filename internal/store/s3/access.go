package s3

import (
	"context"
	"slices"
	"strings"
)

// Access is how one job asks for objects. It travels in the context that a Session is given.
type Access struct {
	// Unsigned reads the inputs without keys.
	Unsigned bool
	// Own lists the folders that the job writes to. They need keys even if the inputs don't.
	Own []string
	// RequesterPays accepts the charges of a requester-pays bucket.
	RequesterPays bool
}

type accessKey struct{}

// WithAccess returns a context whose sessions use that access.
func WithAccess(ctx context.Context, access Access) context.Context {
	return context.WithValue(ctx, accessKey{}, access)
}

// AccessOf returns what WithAccess was given, or the zero Access.
func AccessOf(ctx context.Context) Access {
	access, _ := ctx.Value(accessKey{}).(Access)
	return access
}

// Using returns the session with another access, for a caller that has no context.
func (s Session) Using(access Access) Session {
	s.access = access
	return s
}

// signs reports whether requests for a URL carry keys. What a job tidies up is always its own.
func (s Session) signs(url string) bool {
	return !s.access.Unsigned || s.cleaning || slices.ContainsFunc(s.access.Own, func(own string) bool {
		return IsURL(own) && strings.HasPrefix(Folder(url), Folder(own))
	})
}
