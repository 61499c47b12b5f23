package store

import (
	"context"
	"strings"
)

// A Block is a range of a file's bytes, and the hosts that have a copy of it.
type Block struct {
	Start, End int64
	Hosts      []string
}

// A Locator keeps its files on hosts that may also run tasks.
type Locator interface {
	// Locate returns a file's blocks in order, or none if no host has a range of the file whole.
	Locate(ctx context.Context, name string) ([]Block, error)
}

// SameHost takes n1 and n1.example.org for one, since a cluster's nodes often go by their short names.
func SameHost(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	return a == b || a != "" && b != "" && (strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+"."))
}
