package task

import (
	"testing"

	"github.com/mrstream/mrstream/internal/format"
)

func TestMeansToStop(t *testing.T) {
	file := format.File{Size: 10}
	whole, half := []format.Split{{File: file, Length: 10}}, []format.Split{{File: file, Length: 5}}
	meansToStop := func(command string, splits []format.Split) bool {
		a := &attempt{Spec: Spec{Job: command, Step: &Step{Mappers: []Program{{Command: command}}}, Splits: splits}}
		return a.meansToStop()
	}
	for command, want := range map[string]bool{
		"head": true, "/usr/bin/head -1": true, "cut -f1 | head -n 3": true, "sh -c 'head -1'": true,
		"grep -m1 x": true, "grep x --max-count=2": true, "grep -iq x && echo yes": true,
		"awk 'NR > 3 { exit } 1'": true, "sed 3q": true, "sed -n '/x/{p;q}'": true, "sed q": true,
		"true": false, "python3 head.py": false, "./header": false, "grep x file": false, "grep x | wc -l": false,
		"awk -f exits.awk": false, "sed s/a/seq/ file": false,
	} {
		if got := meansToStop(command, half); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
	// With several splits, each task would read all of the file.
	if byName := `wc -l "$mapreduce_map_input_file"`; !meansToStop(byName, whole) || meansToStop(byName, half) {
		t.Error("opening the input by name is right for a whole file only")
	}
}
