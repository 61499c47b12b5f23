// Package release tells which mrstream is running.
package release

import "runtime/debug"

// Module is mrstream's import path.
const Module = "github.com/mrstream/mrstream"

// Version returns the module's version, also in a program that only imports it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == Module {
				return module.Version
			}
		}
	}
	return "unknown"
}
