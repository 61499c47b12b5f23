package streaming_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The page's Go blocks are the bodies of examples, so go test has compiled and run each of them.
func TestThePageShowsTheExamples(t *testing.T) {
	read := func(name string) string {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	examples := strings.ReplaceAll(read("example_test.go"), "\n\t", "\n")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../docs/go.md"), -1)
	if len(blocks) == 0 {
		t.Error("docs/go.md has no Go blocks")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, "() {\n"+block[1]+"}\n") {
			t.Errorf("docs/go.md has code that is no example in example_test.go:\n%s", block[1])
		}
	}
}
