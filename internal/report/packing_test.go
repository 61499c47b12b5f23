package report

import (
	"os"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/dialect"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/stage"
	"github.com/mrstream/mrstream/streaming"
)

func TestPacking(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = "import os\nprint(os.environ['mapreduce_map_input_file'])\n"
	if err := os.WriteFile("named.py", []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	steps := func(steps ...streaming.Step) streaming.Job { return streaming.Job{Steps: steps} }
	hadoop := func(form string, ship ...stage.Item) streaming.Job {
		job := steps(streaming.Step{Mapper: "m"})
		dialect.Set(&job, &dialect.Dialect{Input: format.Options{Format: form}, Ship: ship})
		return job
	}
	for name, c := range map[string]struct {
		job  streaming.Job
		want string
	}{
		"plain":        {steps(streaming.Step{Mapper: "cat"}), "--pack-files"},
		"a later step": {steps(streaming.Step{}, streaming.Step{Mapper: "./named.py"}), "--pack-files"},
		"command":      {steps(streaming.Step{Mapper: `sed "s|^|$map_input_file:|"`}), ""},
		"script":       {steps(streaming.Step{Mapper: "python3 named.py"}), ""},
		"own mapper":   {steps(streaming.Step{MapFor: []streaming.MapFor{{Glob: "*", Mapper: "./named.py"}}}), ""},
		"whole files":  {streaming.Job{WholeFiles: true}, ""},
		"text":         {hadoop(format.Text), "CombineTextInputFormat"},
		"pairs":        {hadoop(format.SeqFile), "CombineSequenceFileInputFormat"},
		"XML":          {hadoop(format.XML), ""},
		"shipped":      {hadoop(format.Text, stage.Item{Source: "named.py", Name: "m"}), ""},
	} {
		if got := packing(Run{Job: c.job}); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the advice is %q, want %q", name, got, c.want)
		}
	}
}
