package batch

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/task"
)

func variableName(i int) string { return fmt.Sprint("MRSTREAM_SCRIPT_ENV_", i) }

// scriptVariables carries the --env settings to the nodes in the environment. They may hold
// credentials, so they are written to no file.
func scriptVariables(step *task.Step) (env []string) {
	for i, setting := range step.Scripts.Env {
		env = append(env, variableName(i)+"="+setting)
	}
	return env
}

// fragile matches the variables that a shell drops or sets itself: those whose names it could
// not assign to, such as bash's exported functions, and its own.
var fragile = regexp.MustCompile(`^(\w*[^\w=]|\d|(_|PWD|OLDPWD|SHLVL|IFS|PS[1-4]|OPTIND|PPID|LINENO|SHELLOPTS|BASHOPTS)=)`)

const shieldedPrefix = "MRSTREAM_SHIELDED_ENV_"

// Shield returns more variables, which carry the fragile ones of env through a shell script.
func Shield(env []string) (more []string) {
	for _, setting := range env {
		if fragile.MatchString(setting) {
			more = append(more, fmt.Sprint(shieldedPrefix, len(more), "=", setting))
		}
	}
	return more
}

// unshield undoes Shield in this process.
func unshield() {
	for _, setting := range os.Environ() {
		if carrier, carried, _ := strings.Cut(setting, "="); strings.HasPrefix(carrier, shieldedPrefix) {
			name, value, _ := strings.Cut(carried, "=")
			os.Setenv(name, value)
			os.Unsetenv(carrier)
		}
	}
}

// takeScriptVariables undoes scriptVariables, and leaves no trace of it for scripts to inherit.
func takeScriptVariables(n int) (env []string, err error) {
	for i := range n {
		setting, ok := os.LookupEnv(variableName(i))
		if !ok {
			return nil, fmt.Errorf("the cluster did not pass on the job's environment: %s is missing", variableName(i))
		}
		env = append(env, setting)
		os.Unsetenv(variableName(i))
	}
	return env, nil
}
