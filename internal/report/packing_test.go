package report

import (
	"os"
	"testing"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/task/stage"
)

func TestPacking(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = "import os\nprint(os.environ['mapreduce_map_input_file'])\n"
	if err := os.WriteFile("named.py", []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("m", []byte("#!/bin/sh\ncat\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	steps := func(steps ...compile.Step) compile.Job { return compile.Job{Steps: steps} }
	for name, c := range map[string]struct {
		job     compile.Job
		ship    []stage.Item
		advised bool
	}{
		"plain":        {job: steps(compile.Step{Mapper: "cat"}), advised: true},
		"a later step": {job: steps(compile.Step{}, compile.Step{Mapper: "python3 named.py"}), advised: true},
		"command":      {job: steps(compile.Step{Mapper: `sed "s|^|$map_input_file:|"`})},
		"script":       {job: steps(compile.Step{Mapper: "python3 named.py"})},
		"own mapper":   {job: steps(compile.Step{MapFor: []compile.MapFor{{Glob: "*", Mapper: "python3 named.py"}}})},
		"whole files":  {job: compile.Job{WholeFiles: true}},
		"shipped":      {job: steps(compile.Step{Mapper: "./m"}), ship: []stage.Item{{Source: "named.py", Name: "m"}}},
	} {
		compiled, err := c.job.Compile(t.Context())
		compiled.Ship = c.ship
		if got := packing(Run{Job: c.job, Compiled: compiled, PackingAdvice: "pack"}); err != nil || (got != "") != c.advised {
			t.Errorf("%s: the advice is %q, error %v", name, got, err)
		}
	}
}
