package streaming_test

import (
	"strings"
	"testing"

	"github.com/mrstream/mrstream/streaming"
)

func TestJobWithoutStepsPrintsCSVAsItIs(t *testing.T) {
	const csv = "id,note\n1,\"two\nlines\"\n2,b\n3,c\n"
	for _, size := range []int64{0, 1} {
		var out strings.Builder
		job := streaming.Job{InputFormat: "csv", SplitSize: size}
		_, err := streaming.Run(t.Context(), job, streaming.Options{Stdin: strings.NewReader(csv), Stdout: &out})
		if err != nil || out.String() != csv {
			t.Errorf("split size %d: got %q, %v", size, out.String(), err)
		}
	}
}
