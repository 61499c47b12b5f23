package plan

import "testing"

func TestNamesByInput(t *testing.T) {
	for _, c := range []struct{ input, file, want string }{
		{"in", "in/a/b.jsonl.gz", "a/b.txt"},
		{"./in//", "./in//b.TAR.GZ", "b.txt"},
		{".", "./sub/x.R1.fastq.bgz", "sub/x.R1.txt"},
		{"../in", "../in/shard.00003", "shard.00003.txt"},
		{"/data/in/a.b.csv", "/data/in/a.b.csv", "a.b.txt"},
		{"in/README", "in/README", "README.txt"},
		{"in[1]", "in[1]/a.log", "a.txt"},
		{"in/20*/x.log", "in/2024/x.log", "2024/x.txt"},
		{"*.log", "a.log", "a.txt"},
		{"{../a,b}/x.log", "../a/x.log", "a/x.txt"},
		{"s3://bucket/in/", "s3://bucket/in/v1.0/a.mp3", "v1.0/a.txt"},
		{"s3://bucket/in/*.gz", "s3://bucket/in/a.gz", "a.txt"},
	} {
		names, err := Naming{Folder: "out", Suffix: ".txt", Retypes: true}.assign(foundBy(c.input, []string{c.file}))
		if err != nil || names[c.file] != c.want {
			t.Errorf("%s in %s: got %q, %v; want %s", c.file, c.input, names[c.file], err, c.want)
		}
	}
	for file, want := range map[string]string{"/data/a": "data/a", "../../a/b": "a/b", "s3://bucket/in/a": "in/a"} {
		if got := asListed(file); got != want {
			t.Errorf("listed %s: got %s, want %s", file, got, want)
		}
	}
}
