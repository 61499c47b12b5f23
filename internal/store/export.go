package store

import (
	"context"
	"time"
)

// An Exporter tells a task how to reach the store from a machine that has none of this one's
// variables and files.
type Exporter interface {
	// Export returns the zero value if this process has not used the store. It is called every
	// few seconds while a job runs, and gives another result only when credentials are renewed.
	Export(ctx context.Context) (Environment, error)
}

// An Environment is what a task needs to reach a store.
type Environment struct {
	Settings, Credentials Bundle
	// OwnCredentials names variables. A task that has one of them has credentials of its own,
	// and is not given these.
	OwnCredentials []string
}

// A Bundle is some variables and files.
type Bundle struct {
	Variables map[string]string
	// Files are named "VARIABLE" or "VARIABLE/name". The variable is set to the path of the
	// file or, in the second form, of its folder. A running task sees a file change, within
	// some minutes, but not a variable.
	Files map[string][]byte
}

// A Presigner lets a program that knows only HTTP, and has no credentials, fetch a file.
type Presigner interface {
	// Presign returns a download that works for that long, or until the credentials expire.
	Presign(ctx context.Context, name string, lasting time.Duration) (Download, error)
}

// A Download is a way to fetch one file.
type Download struct {
	// Address is for a GET. All that is secret in it comes after the question mark.
	Address string
	// Authorities holds the PEM certificates to trust, or is empty for the system's.
	Authorities []byte
}
