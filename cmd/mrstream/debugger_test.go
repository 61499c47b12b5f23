package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDebugger(t *testing.T) {
	s := newScreen(t, 120, plainBash)
	write := func(stop string) {
		script := "import sys, time\nfor line in sys.stdin:\n    " + stop + "\n    print(1 // (int(line) - 2))\n"
		if err := os.WriteFile(filepath.Join(s.folder, "divide.py"), []byte(script), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("pass")
	s.enter(`mrstream run in -m 'cat | python3 divide.py' -o out 2>log; echo "job $?"`)
	s.await(`^job 1`)

	write("breakpoint()")
	s.enter(`mrstream replay .out.work --debug; echo "replay $?"`)
	s.await(`^in:2: this record breaks the mapper\n(?s:.*)^\(Pdb\)`)
	s.enter(`p line, sys.stdin.read()`)
	s.await(`^\('2\\n', ''\)\n\(Pdb\)`)

	// Ctrl-C is the debugger's, however often it comes.
	for _, mark := range []string{"first", "second"} {
		s.enter(`!print("` + mark + `", flush=True); time.sleep(60)`)
		s.await(`^` + mark + `$`)
		s.tmux("send-keys", "C-c")
		s.await(`^` + mark + `\n(?s:.*)KeyboardInterrupt\n\(Pdb\)`)
	}
	s.enter("continue")
	s.await(`^ZeroDivisionError.*\nreplay 1`)
}
