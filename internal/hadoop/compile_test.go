package hadoop

import (
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
)

func TestPackingAdviceSuitsTheFormat(t *testing.T) {
	for name, want := range map[string]string{format.Text: "CombineTextInputFormat", format.SeqFile: "CombineSequenceFileInputFormat", format.XML: ""} {
		got := Command{shape: &shape{Input: format.Options{Format: name}}}.PackingAdvice()
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: the advice is %q, want %q", name, got, want)
		}
	}
}
