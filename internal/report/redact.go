package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/internal/text/secret"
)

const (
	hidden = "[hidden]"
	// Shorter values, such as 1 or utf-8, would blot out ordinary text.
	shortestSecret = 4
	shortestValue  = 8

	shellValue = `'[^']+'|"[^"]+"|[^\s'"&;|]+`
)

var (
	// The last group of each form is the credential.
	secretForms = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:(?:` + secret.NamePattern + `)=|--(?:` + secret.NamePattern + `) +|authorization: *(?:\w+ +)?|x-api-key: *|[?&](?:sig|[\w-]*signature)=)(` +
			shellValue + `)|://[^\s/:@]*:([^\s/@]+)@|\s(?:-u|--user) +['"]?[^\s:'"]+:([^\s'"]+)`)
	})
)

// A redactor knows a job's credentials by their values, so it also finds them where a
// script has printed them.
type redactor struct{ values *strings.Replacer }

func newRedactor(run Run) redactor {
	var secrets []string
	add := func(value string, shortest int) {
		// Stderr comes a line at a time, and errors have been made printable.
		for line := range strings.SplitSeq(value, "\n") {
			if len(line) >= shortest {
				secrets = append(secrets, line, text.Printable(line))
			}
		}
	}
	commands := slices.Clone(run.Job.Inputs)
	for i, pair := range slices.Concat(run.Job.Env, run.Environ) {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case len(value) < shortestSecret:
		case secret.IsName(name):
			add(value, shortestSecret)
		case i < len(run.Job.Env) && run.Command != "streaming": // Hadoop's variables repeat the job's own paths and commands.
			add(value, shortestValue)
		case strings.Contains(value, "://"):
			commands = append(commands, value)
		}
	}
	for _, step := range run.Job.Steps {
		commands = append(commands, step.Mapper, step.Combiner, step.Reducer)
		for _, own := range step.MapFor {
			commands = append(commands, own.Mapper)
		}
	}
	for _, command := range commands {
		for _, match := range secretForms().FindAllStringSubmatch(command, -1) {
			// $NAME only refers to a credential.
			if value := strings.Trim(cmp.Or(match[1:]...), `'"`); !strings.HasPrefix(value, "$") {
				add(value, shortestSecret)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, hidden)
	}
	return redactor{strings.NewReplacer(pairs...)}
}

func (r redactor) hide(s string) string { return r.values.Replace(s) }
