package streaming_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/streaming"
)

func TestParquetOutputNeedsASchema(t *testing.T) {
	const rows = `{"id":1,"tags":["a"]}` + "\n"
	job := streaming.Job{OutputFile: filepath.Join(t.TempDir(), "out.parquet"), NoSync: true}
	_, err := streaming.Run(t.Context(), job, streaming.Options{Stdin: strings.NewReader(rows)})
	job.Schema = "id:long,tags:list<string>"
	if _, refused := errors.AsType[*streaming.SetupError](err); !refused || !strings.Contains(err.Error(), job.Schema) {
		t.Fatalf("got %v, want a refusal that suggests %s", err, job.Schema)
	}
	_, err = streaming.Run(t.Context(), job, streaming.Options{Stdin: strings.NewReader(rows)})
	if err != nil {
		t.Fatal(err)
	}
	var read strings.Builder
	_, err = streaming.Run(t.Context(), streaming.Job{Inputs: []string{job.OutputFile}}, streaming.Options{Stdout: &read})
	if err != nil || read.String() != rows {
		t.Errorf("it reads as %q, with error %v", &read, err)
	}
}
