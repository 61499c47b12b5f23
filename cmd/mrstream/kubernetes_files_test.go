package main

import (
	"maps"
	"os"
	"testing"
)

// The stand-in's pods could open this machine's files by mistake. These cannot.
func TestKubernetesSeesOnlyTheStore(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	f.writeSamples()
	f.must(os.Mkdir(f.path("lib"), 0o700))
	f.must(os.Symlink(f.path("lib/words.py"), f.path("words.py")))
	f.write("lib/words.py", "import helper, sys\nfor line in sys.stdin:\n    print(helper.shout(line), end='')\n")
	f.write("lib/helper.py", "shout = str.upper\n")
	f.write("side.sh", "#!/bin/sh\n./shipped.sh | tee \"$mapreduce_task_output_dir/side$mapreduce_task_partition\"\n")
	f.must(os.Chmod(f.path("side.sh"), 0o700))
	job := []string{"in", "in.gz", "--split-size=8K", "-m", "python3 words.py", "--then", "--maps=2", "-m", "./side.sh", "--ship=prefix", "--part-size=20K", "--jobs=2"}
	f.ends(0, "", append([]string{"run", "-o", "local"}, job...)...)
	f.ends(0, "", onKubernetes(append(job, "-o", "out")...)...)
	if got, want := f.tree("out"), f.tree("local"); len(want) < 5 || !maps.Equal(got, want) {
		t.Errorf("%d files differ from the local %d", len(got), len(want))
	}
	f.expectKeys("tmp/")
}

func TestKubernetesShipsForStreaming(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	f.writeSamples()
	f.admin("", "tar", "-C", f.dir, "-czf", f.path("pack.tgz"), "shipped.sh")
	f.ends(0, "", "streaming", "-Dmrstream.executor=kubernetes", "-Dmrstream.image="+stockImage, "-Dmrstream.tmp-dir=@/tmp", "-Dmrstream.task-cpus=0.05",
		"-files", "prefix", "-archives", "pack.tgz#p", "-input", "prefix", "-output", "out", "-mapper", "p/shipped.sh", "-numReduceTasks", "0")
	if got := f.read("out/part-00000"); got != "p-p-\t\n" {
		t.Errorf("the output is %q", got)
	}
}
