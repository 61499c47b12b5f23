package hadoop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// inFolder makes a current folder with these files, each of 100 bytes, beside in/a.txt.
func inFolder(t testing.TB, names ...string) {
	folder, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(folder)
	for _, name := range append(names, "in/a.txt") {
		writeFile(t, name, strings.Repeat("123456789\n", 10))
	}
}

func writeFile(t testing.TB, name, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

var shorthand = strings.NewReplacer("M.", mapredPackage, "L.", libPackage, "IO.", ioPackage)

// parseLine cuts at spaces and reads ~ as one. It ends the line with a job's
// usual options, which lose to any before them.
func parseLine(line string) (Command, error) {
	args := strings.Fields(shorthand.Replace(line))
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "~", " ")
	}
	for _, pair := range [][2]string{{"-input", "in"}, {"-output", "out"}, {"-mapper", "cat"}, {"-reducer", "cat"}} {
		if at := slices.Index(args, "no"+pair[0]); at >= 0 {
			args = slices.Delete(args, at, at+1)
		} else if !slices.Contains(args, pair[0]) {
			args = append(args, pair[:]...)
		}
	}
	return Parse(context.Background(), args)
}

func mustParse(t *testing.T, line string) Command {
	t.Helper()
	c, err := parseLine(line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return c
}

// describe gives each part of a command a line, such as "Input {Format:text ...}".
func describe(c Command) string {
	d, j := c.shape, c.Job
	here, _ := os.Getwd()
	var shipped []string
	for _, item := range d.Ship {
		shipped = append(shipped, fmt.Sprintf("{%s %s %t}", item.Source, item.Name, item.Unpack))
	}
	return strings.ReplaceAll(fmt.Sprintf(
		"Inputs %v\nFolder %s\nInput %+v\nSplitting %+v\nMapper %+v\nCombiner %+v\nReducer %+v\nShuffle %+v\nOutput %+v\n"+
			"Scripts %+v\nShip %v\nAttempts %d %d\nTimeout %v\nUnmarked %t\nFlags %v\nDebug %v %v\nEnv %v\nWarnings %v\n",
		j.Inputs, j.Output, d.Input, d.Splitting, d.Mapper, d.Combiner, d.Reducer, d.Shuffle, d.Output,
		d.Scripts, shipped, j.Attempts, d.ReduceAttempts, j.Timeout, d.Unmarked, c.Flags, c.mapDebug, c.reduceDebug, j.Env, c.Warnings,
	), here, "HERE")
}

// shows reports whether the line of describe that starts as want does also holds the rest of it.
func shows(c Command, want string) bool {
	part, detail, _ := strings.Cut(shorthand.Replace(want), " ")
	for line := range strings.Lines(describe(c)) {
		if rest, ok := strings.CutPrefix(line, part+" "); ok {
			return strings.Contains(rest, detail)
		}
	}
	return false
}

func expectShown(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := mustParse(t, c[0]); !shows(got, c[1]) {
			t.Errorf("%s: want %q in\n%s", c[0], c[1], describe(got))
		}
	}
}

func TestEveryOption(t *testing.T) {
	inFolder(t, "b.txt", "lib/m.sh", "lib/x y", "pack.tgz")
	here, _ := os.Getwd()
	writeFile(t, "one.xml", "\ufeff<?xml version=\"1.0\"?>\r\n<configuration><property><name> a </name><value> 1</value></property>"+
		`<property><name>f</name><value>1</value><final>true</final></property><property name="b" value="1"/></configuration>`)
	writeFile(t, "two.xml", `<configuration><property><name>b</name><value>2</value></property><property name="f" value="2"/></configuration>`)
	writeFile(t, "both.xml", `<configuration xmlns:xi="x"><xi:include href="one.xml"/><xi:include href="two.xml"/></configuration>`)
	cases := [][2]string{
		{"-D a=1 -Da=2=3", "Env a=2=3 "},
		{"-D mrstream.jobs=2", "Flags [{jobs 2}]"},
		{"-conf one.xml", "Env a= 1 b=1 "},
		{"-conf one.xml -conf two.xml", "Env b=2 f=1 "},
		{"-conf both.xml", "Env b=2 f=1 "},
		{"-D b=3 -conf two.xml", "Env b=3 "},
		{"-conf one.xml -additionalconfspec two.xml", "Env b=2 "},
		{"-D a=1 -jobconf a=2", "Env a=2 "},
		{"-files lib/m.sh,lib#alias -files b.txt", "Ship [{HERE/lib/m.sh m.sh false} {HERE/lib alias false}]"},
		{"--files=file://" + here + "/lib/x%20y", "Ship [{HERE/lib/x y x y false}]"},
		{"-files b.txt -file lib/m.sh pack.tgz", "Ship b.txt false} {HERE/lib/m.sh m.sh false} {HERE/pack.tgz pack.tgz false}]"},
		{"-archives pack.tgz,pack.tgz#t", "Ship [{HERE/pack.tgz pack.tgz true} {HERE/pack.tgz t true}]"},
		{"-cacheFile b.txt#c", "Ship [{HERE/b.txt c false}]"},
		{"-cacheArchive pack.tgz#c", "Ship [{HERE/pack.tgz c true}]"},
		{"-libjars a.jar", "Warnings -libjars is ignored"},
		{"-jt far:8021", "Warnings -jt far:8021 is ignored"},
		{"-fs local -jt local -tokenCacheFile t -dfs file:/// -verbose -debug -background", "Warnings []"},
		{"-input b.txt in -input file:" + here + "/b.txt,in", "Inputs [b.txt in/a.txt HERE/b.txt in/a.txt]"},
		{"-output file://" + here + "/first --output second", "Folder HERE/first"},
		{"-mapper tr~a~b -mapper rev", "Mapper Words:[tr a b]"},
		{"-file lib/m.sh -mapper ./lib/m.sh~x", "Mapper Words:[./m.sh x]"},
		{"-mapper lib/m.sh", "Ship [{HERE/lib/m.sh lib/m.sh false}]"},
		{"-combiner uniq", "Combiner Words:[uniq]"},
		{"-combiner uniq -reducer AGGREGATE", "Combiner Words:[] "},
		{"-reducer Aggregate", "Reducer Op:aggregate"},
		{"-reducer NONE -numReduceTasks 2", "Shuffle <nil>"},
		{"-reducer none", "Reducer Words:[none]"},
		{"-D mapreduce.job.reduces=2 -numReduceTasks 3", "Shuffle Partitions:3 "},
		{"-numReduceTasks 0 -reducer com.example.Unused", "Shuffle <nil>"},
		{"-inputformat KeyValueTextInputFormat", "Mapper In:{Framing:1 "},
		{"-inputformat SequenceFileAsTextInputFormat", "Input AsText:true"},
		{"-inputformat SequenceFileInputFormat", "Splitting Size:102400 "},
		{"-inputformat L.CombineSequenceFileInputFormat", "Splitting Pack:true"},
		{"-inputreader StreamXmlRecordReader,begin=<a~b=,end=</a>", "Input Begin:<a b= End:</a> "},
		{"-inputformat KeyValueTextInputFormat -inputreader StreamXmlRecordReader,begin=a,end=b,slowmatch=true", "Input MarksAreRegexps:true"},
		{"-inputformat TextInputFormat -inputreader StreamXmlRecordReader,begin=a,end=b", "Input Format:text "},
		{"-outputformat L.NullOutputFormat", "Output Format:null "},
		{"-outputformat M.SequenceFileOutputFormat -io RawBytes", "Output KeyClass:IO.BytesWritable "},
		{"-partitioner L.KeyFieldBasedPartitioner", "Shuffle Hash:4 "},
		{"-D stream.reduce.input=rawbytes -io typedbytes", "Reducer In:{Framing:6 "},
		{"-D a=1 -cmdenv a=${a}~2 -cmdenv b=", "Env HADOOP_ROOT_LOGGER= a=1 2 b="},
		{"-lazyOutput", "Output Lazy:true"},
		{"-mapdebug cat~-n -reducedebug wc", "Debug [cat -n] [wc]"},
	}
	expectShown(t, cases)
	for _, o := range Options() {
		_, err := parseLine("-" + o.Name)
		if !errors.Is(err, ErrHelp) && !slices.ContainsFunc(cases, func(c [2]string) bool { return slices.Contains(strings.Fields(c[0]), "-"+o.Name) }) {
			t.Errorf("-%s has no case", o.Name)
		}
	}
}

func TestRefusals(t *testing.T) {
	inFolder(t, "deep/sub/a", "_hidden", "a[1].txt")
	writeFile(t, "include.xml", `<configuration xmlns:xi="x"><xi:include href="a"/></configuration>`)
	for _, c := range []struct {
		line, want string
		status     int
	}{
		{"no-output", "both required", 1},
		{"-mapper cat -D a=b", "move it before", 1},
		{"-input in -files a", "move it before", 1},
		{"-mapper=cat", "with a space", 1},
		{"-mapper python3 m.py", "needs quotes", 1},
		{"-combiner -lazyOutput", "needs a value", 1},
		{"-mapper ''", "is empty", 1},
		{"wordcount.jar", "no other Java", 1},
		{"-numReduceTasks -1", "0 or more", 1},
		{"-numReduceTasks 0x2", "0 or more", 1},
		{"-jobconf a", "has no =", 1},
		{"-conf absent.xml", "absent.xml", 1},
		{"-conf in/a.txt", "not a <configuration>", 1},
		{"-conf include.xml", "it includes a: ", 1},
		{"-D fs.local.block.size=32m", "no unit", 1},
		{"-D io.sort.mb=big", "no unit", 1},
		{"-D a=${b} -D b=${a}${a}x -D c=${d} -D d=${e} -D e=${c}", "loop", 1},
		{"-D mapred.text.key.partitioner.options=-k1f -partitioner L.KeyFieldBasedPartitioner", "-k1f", 1},
		{"-files absent", "does not exist", 1},
		{"-files in#../x", "inside the task folder", 1},
		{"-cacheFile in", "needs a name", 1},
		{"-inputformat M.FixedLengthInputFormat", "record.length must be at least 1", 1},
		{"-inputreader StreamXmlRecordReader", "marks of a record", 1},

		{"-inputformat org.apache.hadoop.mapreduce.lib.input.TextInputFormat", "M.TextInputFormat", 1},
		{"-inputformat NLineInputFormat", "L.NLineInputFormat", 1},
		{"-inputreader Other", "StreamXmlRecordReader", 1},
		{"-outputformat TextOutputFormat", "M.TextOutputFormat", 1},
		{"-partitioner L.TotalOrderPartitioner", "L.HashPartitioner", 1},
		{"-D mapreduce.job.partitioner.class=x", "write -partitioner", 1},
		{"-mapper com.example.MyMapper", "L.IdentityMapper", 1},
		{"-reducer L.LongSumReducer", "L.IdentityReducer", 1},
		{"-D mapred.output.key.comparator.class=x", "L.KeyFieldBasedComparator", 1},
		{"-D mapred.output.value.groupfn.class=x", "L.KeyFieldBasedComparator", 1},
		{"-D mapred.output.compress=true -D mapred.output.compression.codec=com.hadoop.LzoCodec", "IO.compress.GzipCodec", 1},
		{"-D mapred.output.key.class=x no-reducer", "IO.IntWritable", 1},
		{"-fs hdfs://name", "file: URIs", 1},
		{"-files gs://bucket/m.py", "file: URIs", 1},

		{"no-mapper", "-D mapreduce.map.output.key.class=IO.LongWritable", 1},
		{"no-mapper no-reducer -inputformat KeyValueTextInputFormat", "-D mapreduce.map.output.key.class=IO.Text", 1},
		{"no-mapper no-reducer -io text", "leave out -io", 1},
		{"no-mapper -reducer aggregate", "aggregate takes (Text, Text)", 1},
		{"no-reducer -outputformat M.SequenceFileOutputFormat", "-D mapreduce.job.output.key.class=IO.Text", 1},
		{"-reducer aggregate -outputformat M.SequenceFileOutputFormat", "-D mapreduce.job.output.key.class=IO.Text", 1},
		{"-D stream.map.output=rawbytes -combiner cat", "the combiner prints (Text, Text)", 1},

		{"-input absent", "does not exist", 5},
		{"-input in/*.gz", "matches nothing", 5},
		{"-input _hidden", "start with _", 5},
		{"-input a[1].txt", "read as a glob", 5},
		{"-input in/{a", "not closed", 5},
		{"-input " + strings.Repeat("{a,b}", 60), "more than", 5},
		{"-input deep", "recursive=true", 5},
		{"-input gs://b/data", "file: URIs", 5},
		{"-input file://in/a.txt", "names the host", 5},
		{"-output gs://b/out", "file: URIs", 5},
	} {
		_, err := parseLine(c.line)
		if err == nil || !strings.Contains(err.Error(), shorthand.Replace(c.want)) || ExitStatus(err) != c.status {
			t.Errorf("%s: got %v, want %q and status %d", c.line, err, c.want, c.status)
		}
	}
}

func TestWarnings(t *testing.T) {
	inFolder(t, "b/a.txt", "empty/_SUCCESS", "x.gz")
	const byFields = " -partitioner L.KeyFieldBasedPartitioner"
	expectShown(t, [][2]string{
		{"-D mapred.max.split.size=5", "Warnings raise mapreduce.job.maps or lower fs.local.block.size"},
		{"-D mapred.max.split.size=5 -inputformat L.CombineTextInputFormat", "Warnings []"},
		{"-D mapred.text.key.partitioner.options=-k1,1", "Warnings add -partitioner"},
		{"-D num.key.fields.for.partition=1", "Warnings add -partitioner"},
		{"-D mapred.text.key.comparator.options=-n", "Warnings add -D mapreduce.job.output.key.comparator.class="},
		{"-D mapred.text.key.partitioner.options=-rn" + byFields, `Warnings "-rn" is ignored`},
		{"-D mapred.text.key.partitioner.options=-k2,2" + byFields, "Warnings raise stream.num.map.output.key.fields"},
		{"-D stream.map.output.field.separator=, -D stream.num.map.output.key.fields=2 -D num.key.fields.for.partition=1" + byFields, "Warnings by tabs"},
		{"-D stream.num.map.output.key.fields=2 -D num.key.fields.for.partition=1" + byFields, "Warnings []"},
		{"-D stream.num.map.output.key.field=2", "Warnings mean stream.num.map.output.key.fields?"},
		{"-D stream.map.output.key.fields=2", "Warnings mean stream.num.map.output.key.fields?"},
		{"-D mapreduce.reduce.tasks=2", "Warnings mean mapred.reduce.tasks?"},
		{"-D stream.map.input.ignorekey=false", "Warnings mean stream.map.input.ignoreKey?"},
		{"-D mapreduce.job.tags=a -D mapreduce.map.java.opts=-Xmx1g -D mapreduce.map.cpu.vcores=2 -D dfs.replication=1 -D my.name=1", "Warnings []"},
		{"-D a", "Warnings has no ="},
		{"-D mapred.output.compress=yes", "Warnings taken as false"},
		{"-mapper a -mapper b", "Warnings only the first counts: a"},
		{"-io binary", "Warnings taken as text"},
		{"-cmdenv A", "Warnings -cmdenv A is ignored"},
		{"-cmdenv TMPDIR=x", "Warnings TMPDIR is ignored"},
		{"-files in/a.txt,b/a.txt", "Warnings b/a.txt is left out"},
		{"-archives x.gz", "Warnings shipped as it is"},
		{"-input empty", "Warnings holds no files"},
		{"-input x.gz -inputreader StreamXmlRecordReader,begin=a,end=b", "Warnings does not decompress"},
		{"-D textinputformat.record.delimiter=; -inputformat KeyValueTextInputFormat", "Warnings delimiter is ignored"},
		{"-mapper L.FieldSelectionMapReduce", "Warnings selects no fields"},
	})
}

func TestInputPaths(t *testing.T) {
	inFolder(t, "d/a1", "d/b2", "d/c,3", "d/_x", "d/.y", "d/*", "_up/f", ".out.work/f", "tree/z", "tree/m/data", "tree/m/index", "tree/_logs/l")
	expectShown(t, [][2]string{
		{"-input d", "Inputs [d/* d/a1 d/b2 d/c,3]"},
		{"-input d/[!a]?", "Inputs [d/b2]"},
		{"-input d/[a-b][^2]", "Inputs [d/a1]"},
		{`-input d/\*,d/c\,3`, "Inputs [d/* d/c,3]"},
		{"-input {in/a.txt,d/{b,a,a}?}", "Inputs [d/a1 d/b2 in/a.txt]"},
		{"-input */f", "Inputs [_up/f]"},
		{"-input ./in/", "Inputs [in/a.txt]"},
		{"-D day=in -input ${day}", "Inputs [in/a.txt]"},
		{"-input tree -inputformat SequenceFileInputFormat", "Inputs [tree/m/data tree/z]"},
	})
}

func TestAboveALinkedFolder(t *testing.T) {
	inFolder(t, "real/table", "real/job/in/a.txt")
	top, _ := os.Getwd()
	if err := os.Symlink("real/job", "link"); err != nil {
		t.Fatal(err)
	}
	t.Chdir(top + "/link")
	expectShown(t, [][2]string{
		{"-files ../table", "Ship " + top + "/real/table"},
		{"-mapper cat~../table", "Mapper " + top + "/real/table"},
	})
}

func TestSplitCommand(t *testing.T) {
	for command, want := range map[string]string{
		"a\tb  c":        `["a\tb" "c"] false`,
		`-F',' a"b c"d`:  `["-F" "," "a" "b c" "d"] false`,
		`'' "it's | ok`:  `["it's | ok"] false`,
		`a\ b|c`:         `["a\\" "b|c"] true`,
		`sh -c 'a | b'`:  `["sh" "-c" "a | b"] false`,
		`cut -f1 > file`: `["cut" "-f1" ">" "file"] true`,
	} {
		words, wantsShell := splitCommand(command)
		if got := fmt.Sprintf("%q %t", words, wantsShell); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestTrimLauncher(t *testing.T) {
	for _, start := range []string{"", "streamjob", "mapred streaming", "hadoop jar /opt/hadoop-streaming-3.4.1.jar", "jar hadoop-streaming.jar streamjob", "hadoop-streaming.jar"} {
		if got := TrimLauncher(strings.Fields(start + " -input streaming")); !slices.Equal(got, []string{"-input", "streaming"}) {
			t.Errorf("%q leaves %q", start, got)
		}
	}
}
