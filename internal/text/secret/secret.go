// Package secret knows the names that credentials go by.
package secret

import (
	"regexp"
	"sync"
)

// NamePattern matches, when case is ignored, a variable, flag or property that holds a credential.
const NamePattern = `[\w.-]*(?:secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|account|private)[_.-]?key)[\w.-]*|[\w.-]*(?:token|[_.]pwd|[_.]pass)|(?-i:[A-Z_]+_KEY)`

var name = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:` + NamePattern + `)$`) })

// IsName reports whether a variable's name says that it holds a credential.
func IsName(variable string) bool { return name().MatchString(variable) }
