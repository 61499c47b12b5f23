package main

import "testing"

func TestS3OverwriteReplacesSideFiles(t *testing.T) {
	f := newS3Folder(t)
	f.write("in", "line\n")
	f.ends(0, "", "run", "in", "-m", `tee "$mapreduce_task_output_dir/copy"`, "-o", "@/out")
	f.expectKeys("out", "out/.side-files", "out/_SUCCESS", "out/copy", "out/part-00000")
	f.bucket.Put("out/mine", "")
	f.ends(2, "holds mine", "run", "in", "-o", "@/out", "--overwrite")
	f.bucket.Remove("out/mine")
	f.ends(0, "", "run", "in", "-o", "@/out", "--overwrite")
	f.expectKeys("out", "out/_SUCCESS", "out/part-00000")
}
