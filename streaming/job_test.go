package streaming_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/streaming"
)

func TestNoStepsIsOneEmptyStep(t *testing.T) {
	printed := func(steps []streaming.Step) string {
		var out strings.Builder
		options := streaming.Options{Stdin: strings.NewReader("id,note\n1,\"a, b\"\n"), Stdout: &out}
		if _, err := streaming.Run(t.Context(), streaming.Job{InputFormat: "csv", Steps: steps}, options); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	if none, one := printed(nil), printed([]streaming.Step{{}}); none != one || !strings.Contains(one, "a, b") {
		t.Errorf("no steps print %q, and an empty step %q", none, one)
	}
}

func TestSlurmNeedsMrstreamOnPath(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol", "sinfo"} {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	_, err := streaming.Run(t.Context(), streaming.Job{Executor: "slurm"}, streaming.Options{})
	if _, ok := errors.AsType[*streaming.SetupError](err); !ok || !strings.Contains(err.Error(), `"mrstream": executable file not found`) {
		t.Errorf("error %v", err)
	}
}
