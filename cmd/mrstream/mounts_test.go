package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Each case has a mount namespace of its own, and an earlier output o, routed to o/a.
func TestOutputsAmongMounts(t *testing.T) {
	const overwrite = " && mrstream run in -o o --overwrite -m 'touch ran; cat'"
	for name, c := range map[string]struct{ mount, then, says string }{
		"input by another name":   {"mount --bind o x", " && mrstream run x -o o --overwrite", "which the job needs"},
		"output by another name":  {"mount --bind . x", " && mrstream run o -o x/o --overwrite", "which the job needs"},
		"input is a folder in it": {"mount --bind o/a x", " && mrstream run x -o o --overwrite", "which the job needs"},
		"input is a file in it":   {"mount --bind o/a/part-00000 in", overwrite, "which the job needs"},
		"mount point":             {"mount --bind o o", overwrite, "is a mount point"},
		"holds a mount point":     {"mount --bind o/a o/a", overwrite, "holds the mount point o/a"},
		"read-only":               {`mount --bind -o ro . . && cd "$PWD"`, overwrite, "is read-only"},
		"work folder elsewhere":   {"mkdir .o.work && mount --bind x .o.work", overwrite, "on another file system"},
		"lower layer": {
			"mkdir low && cp -R o in low && mount -t tmpfs none x && mkdir x/up x/work x/all && " +
				"mount -t overlay -o lowerdir=low,upperdir=x/up,workdir=x/work,redirect_dir=off none x/all && cd x/all",
			overwrite, "lower layer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newJobFolder(t)
			f.write("in", "a\t1\n")
			f.must(os.Mkdir(f.path("x"), 0o777))
			f.expect(f.start("in", "--route-by", "1", "-o", "o"), 0, "")
			shell := exec.Command("unshare", "-m", "sh", "-c", c.mount+" && echo mounted"+c.then)
			shell.Dir = f.dir
			said, _ := shell.CombinedOutput()
			if !strings.HasPrefix(string(said), "mounted") {
				t.Skipf("cannot mount here: %s", said)
			}
			if shell.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), c.says) || f.exists("ran") || f.read("o/a/part-00000") != "1\n" {
				t.Errorf("%v, want %q in: %s", shell.ProcessState, c.says, said)
			}
		})
	}
}
