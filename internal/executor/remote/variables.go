package remote

import (
	"fmt"
	"os"

	"github.com/mrstream/mrstream/internal/task"
)

func variableName(i int) string { return fmt.Sprint("MRSTREAM_SCRIPT_ENV_", i) }

// Variables returns what must be added to the environment of the nodes' program. The
// scripts' own variables may hold credentials, so this is their only way there.
func Variables(step *task.Step) (env []string) {
	for i, setting := range step.Scripts.Env {
		env = append(env, variableName(i)+"="+setting)
	}
	return env
}

// takeVariables undoes Variables, and leaves no trace of it for scripts to inherit.
func takeVariables(n int) (env []string, err error) {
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
