package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

// An s3Folder runs jobs that reach a bucket of their own through a proxy.
type s3Folder struct {
	jobFolder
	bucket s3test.Bucket
	proxy  *s3test.Proxy
	env    []string
}

func newS3Folder(t *testing.T) s3Folder {
	f := s3Folder{jobFolder: newJobFolder(t), bucket: s3test.NewBucket(t), proxy: s3test.NewProxy(t)}
	t.Parallel()
	return f
}

// elsewhere is the same bucket as another machine sees it.
func (f s3Folder) elsewhere() s3Folder {
	f.jobFolder, f.proxy = newJobFolder(f.T), s3test.NewProxy(f.T)
	return f
}

func (f s3Folder) with(env ...string) s3Folder {
	f.env = slices.Concat(f.env, env)
	return f
}

// job takes a whole command line, in which @/ stands for the bucket's URL.
func (f s3Folder) job(args ...string) *startedJob {
	job := f.command()
	job.Args, job.Stdout = job.Args[:1], &strings.Builder{}
	for _, arg := range args {
		job.Args = append(job.Args, strings.ReplaceAll(arg, "@/", f.bucket.URL("")))
	}
	job.Env = slices.Concat(job.Env, []string{"AWS_ENDPOINT_URL=" + f.proxy.URL}, f.env)
	return job
}

func (f s3Folder) launch(args ...string) *startedJob {
	f.Helper()
	job := f.job(args...)
	f.must(job.Start())
	return job
}

// ends runs a job and returns its stdout.
func (f s3Folder) ends(status int, says string, args ...string) string {
	f.Helper()
	job := f.launch(args...)
	f.expect(job, status, says)
	return fmt.Sprint(job.Stdout)
}

// both writes a file and an object.
func (f s3Folder) both(name, content string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	f.write(name, content)
	f.bucket.Put(name, content)
}

func (f s3Folder) expectKeys(prefix string, want ...string) {
	f.Helper()
	if got := f.bucket.Keys(prefix); !slices.Equal(got, want) {
		f.Fatalf("the bucket holds %q, want %q", got, want)
	}
}

// expectSame compares a prefix with a local folder.
func (f s3Folder) expectSame(prefix, folder string) {
	f.Helper()
	objects, files := map[string]string{}, f.tree(folder)
	for _, key := range f.bucket.Keys(prefix + "/") {
		objects[strings.TrimPrefix(key, prefix+"/")] = f.bucket.Get(key)
	}
	if len(files) == 0 || !maps.Equal(objects, files) {
		f.Fatalf("%s, with %q, differs from %s, with %q", prefix, slices.Sorted(maps.Keys(objects)), folder, slices.Sorted(maps.Keys(files)))
	}
}

func (f s3Folder) workFolders() []string {
	folders, _ := filepath.Glob(f.path(".s3-*.work"))
	return folders
}

func s3Lines(n int) string {
	var lines strings.Builder
	random := rand.New(rand.NewPCG(8, 3))
	for i := range n {
		fmt.Fprintf(&lines, "key%05d\t%c\t%d\t%032x\n", random.IntN(50_000), 'a'+random.IntN(3), i, random.Uint64())
	}
	return lines.String()
}

var s3Jobs = map[string][]string{
	"map-only":   {"-m", "cut -f1,2", "--split-size", "100K"},
	"hashed":     {"-m", "cut -f1", "-r", "uniq -c", "--reducers", "3", "--split-size", "100K"},
	"ranged":     {"--sort", "1,3nr", "--reducers", "4", "--partition", "range", "--split-size", "200K"},
	"steps":      {"-m", "cut -f2", "-r", "uniq -c", "--then", "-r", "cat", "--compress", "gzip"},
	"routed":     {"--key", "2", "--route-by", "2"},
	"side files": {"-r", `wc -l | tee "$mapreduce_task_output_dir/a count+100%.txt"`},
	"skipping":   {"-m", `awk '$1 == "bad" { exit 1 } { print $2 }'`, "--skip-bad-records", "1", "-r", "uniq -c"},
}

func (f s3Folder) writeInputs() {
	f.both("in/plain.txt", s3Lines(12_000))
	f.both("in/packed.gz", gzipped(s3Lines(5000)))
	f.both("in/deep/empty", "")
}

func (f s3Folder) compareWithLocal(job []string, extra ...string) {
	f.Helper()
	f.ends(0, "", slices.Concat([]string{"run", "in", "-o", "local", "--overwrite"}, job)...)
	f.ends(0, "", slices.Concat([]string{"run", "@/in", "-o", "@/an out+%41/", "--tmp-dir", "@/tmp dir"}, job, extra)...)
	f.expectSame("an out+%41", "local")
	f.expectKeys("tmp")
	if left := f.workFolders(); len(left) > 0 {
		f.Errorf("left %q", left)
	}
}

func TestS3GivesWhatLocalGives(t *testing.T) {
	for name, job := range s3Jobs {
		t.Run(name, func(t *testing.T) {
			f := newS3Folder(t)
			f.writeInputs()
			f.compareWithLocal(job)
		})
	}
}

func TestS3UnderSlurm(t *testing.T) {
	if os.Getenv("SLURM_CONF") == "" {
		t.Skip("needs scripts/test-cluster")
	}
	for _, name := range []string{"ranged", "side files"} {
		t.Run(name, func(t *testing.T) {
			f := s3Folder{jobFolder: newJobFolder(t), bucket: s3test.NewBucket(t), proxy: s3test.NewProxy(t)}
			f.writeInputs()
			f.compareWithLocal(s3Jobs[name], "--executor", "slurm")
		})
	}
}

func TestS3SurvivesCutConnectionsAndThrottling(t *testing.T) {
	f := newS3Folder(t)
	f.both("in/large", s3Lines(260_000)) // Its runs and its part are uploaded in pieces.
	f.proxy.Set(s3test.Flaky(4))
	f.compareWithLocal([]string{"--sort", "1", "--split-size", "7M"})
	if !slices.ContainsFunc(f.proxy.Requests(), func(r *http.Request) bool { return r.URL.Query().Get("partNumber") == "3" }) {
		t.Error("no upload had three parts")
	}
}

func TestS3StdinToStdoutThroughPasses(t *testing.T) {
	f := newS3Folder(t)
	f.write("in", s3Lines(4000))
	args := []string{"run", "--reducers", "2", "--split-size", "4K", "--memory", "20M", "-j", "2"}
	job := f.job(append(args, "--tmp-dir", "@/tmp")...)
	job.Stdin = strings.NewReader(f.read("in"))
	f.must(job.Start())
	if f.expect(job, 0, ""); fmt.Sprint(job.Stdout) != f.ends(0, "", append(args, "in")...) {
		t.Error("the results differ")
	}
	f.expectKeys("")
	if !slices.ContainsFunc(f.proxy.Requests(), func(r *http.Request) bool {
		return r.Method == http.MethodPut && strings.Contains(r.URL.Path, "-reduce-")
	}) {
		t.Error("no merge took two passes")
	}
}

func TestS3ReducerReadsOnlyItsPartOfARun(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", s3Lines(80_000))
	f.ends(0, "", "run", "@/in", "--reducers", "4", "--split-size", "1G", "--memory", "256M", "--tmp-dir", "@/tmp")
	reads, bytes := 0, 0
	for _, r := range f.proxy.Requests() {
		var first, last int
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil && strings.HasSuffix(r.URL.Path, ".run") {
			reads, bytes = reads+1, bytes+last-first+1
		}
	}
	if reads != 2*4 || bytes > len(f.bucket.Get("in")) {
		t.Errorf("%d requests for %d bytes", reads, bytes)
	}
}

func TestS3InputsExpandAsPathsDo(t *testing.T) {
	f := newS3Folder(t)
	for _, name := range []string{
		"t/a.txt", "t/a/b.txt", "t/a-b.txt", "t/a/_SUCCESS", "t/_logs/x.txt", "t/.hidden.txt", "t/d1/x.log", "t/d2/deep/y.log",
		"t/with space+plus%20&é#.txt", "t/star*.txt", "t/starry.txt", "t2/other.txt",
	} {
		f.both(name, name+"\n")
	}
	f.bucket.Put("t/marker/", "")
	for _, input := range []string{"t", "t/", "t/*.txt", "t/**/*.log", "t/{d2,a}", "t/d?/*", "t/_logs", "t/_*/*", "t/star*.txt", "t/w*", "t*/[ao]*"} {
		if got, want := f.ends(0, "", "run", "@/"+input), f.ends(0, "", "run", input); got != want || want == "" {
			t.Errorf("%s gives\n%swant\n%s", input, got, want)
		}
	}
	url := "s3a://" + f.bucket.Name + "/t/a.txt"
	if got := f.ends(0, "", "run", "s3a://"+f.bucket.Name+"/t/a.*", "-m", "printenv mapreduce_map_input_file"); got != url+"\n" {
		t.Errorf("the mapper was told %s", got)
	}
	if got := f.ends(0, "", "run", "@/t/a*.txt", "--map-for", "@/t/a.*=tr a A", "-m", "cat"); got != "t/a-b.txt\nt/A.txt\n" {
		t.Errorf("--map-for gives %q", got)
	}
	f.ends(0, "holds no files", "run", "@/t/marker")
	f.ends(2, "no file matches", "run", "@/t/*.csv")
	f.ends(2, "does not exist", "run", "@/t/d")
}

func TestS3OverAThousandObjects(t *testing.T) {
	f := newS3Folder(t)
	var want strings.Builder
	var puts errgroup.Group
	puts.SetLimit(8)
	for i := range 1100 {
		fmt.Fprintln(&want, i)
		puts.Go(func() error { f.bucket.Put(fmt.Sprintf("in/%04d", i), fmt.Sprintln(i)); return nil })
	}
	f.must(puts.Wait())
	f.ends(0, "", "run", "@/in/*", "-o", "@/out", "-j", "8", "--memory", "128M")
	if keys := f.bucket.Keys("out/"); len(keys) != 1101 || f.bucket.Get(keys...) != want.String() {
		t.Fatalf("%d objects", len(keys))
	}
	f.ends(0, "", "run", "@/in/0000", "-o", "@/out", "--overwrite")
	f.expectKeys("out/", "out/_SUCCESS", "out/part-00000")
}

func TestS3RefusalsComeBeforeAnyTask(t *testing.T) {
	f := newS3Folder(t)
	f.both("in", "line\n")
	for _, key := range []string{"done/_SUCCESS", "done/part-00000", "mine/notes.txt", "unmarked/part-00000", "nest/_SUCCESS", "nest/day/_SUCCESS"} {
		f.bucket.Put(key, "kept\n")
	}
	before := f.bucket.Keys("")
	refused := func(f s3Folder, says, args string) {
		t.Helper()
		job := f.launch(append([]string{"run", "-m", "touch ran"}, strings.Fields(args)...)...)
		if f.expect(job, 2, says); f.exists("ran") || strings.Contains(job.stderr.String(), "hush") || len(f.workFolders()) > 0 {
			t.Fatalf("%s left something, or told a secret:\n%s", args, &job.stderr)
		}
	}
	for _, use := range []string{"URL", "in -o URL", "in -o URL --resume", "in --tmp-dir URL"} {
		refused(f, "has no bucket absent", strings.Replace(use, "URL", "s3://absent/x", 1))
		refused(f, "cannot hold keys", strings.Replace(use, "URL", "s3a://id:hu/shush@bucket/x", 1))
		refused(f, "bucket's name", strings.Replace(use, "URL", "s3:///x", 1))
		refused(f.with("AWS_SECRET_ACCESS_KEY=hush"), "refused the key", strings.Replace(use, "URL", "@/x", 1))
		refused(f.with("AWS_ACCESS_KEY_ID=hush"), "refused the key", strings.Replace(use, "URL", "@/x", 1))
	}
	refused(f.with("AWS_ENDPOINT_URL=http://127.0.0.1:1"), "check the network", "@/in")
	refused(f, "already exists", "in -o @/done")
	refused(f, "already exists", "in -o @/done --resume")
	refused(f, "is not a folder", "in -o @/in --overwrite")
	refused(f, "holds notes.txt", "in -o @/mine --overwrite")
	refused(f, "has no _SUCCESS", "in -o @/unmarked --overwrite")
	refused(f, "holds day/_SUCCESS", "in -o @/nest --overwrite")
	refused(f, "which the job needs", "s3a://"+f.bucket.Name+"/done/part-* -o @/done/ --overwrite")
	refused(f, "lies in the output", "in -o @/new --tmp-dir @/new/tmp")
	refused(f, "give --memory", "in -o @/new --memory 4M")
	f.proxy.Set(func(r *http.Request) s3test.Fault {
		if r.Method == http.MethodPut {
			return s3test.Refuse(http.StatusForbidden, "AccessDenied")
		}
		return nil
	})
	refused(f, "may do this in bucket", "@/in -o @/new")
	f.expectKeys("", before...)
}

func TestS3KeysFromAProfile(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "line\n")
	f.write("credentials", fmt.Sprintf("[lab]\r\naws_access_key_id = %s\r\naws_secret_access_key = %s\r\n", os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")))
	f.write("config", "[profile lab]\nregion = us-east-1\n")
	f = f.with("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_PROFILE=lab", "AWS_SHARED_CREDENTIALS_FILE=credentials", "AWS_CONFIG_FILE=config")
	if got := f.ends(0, "", "run", "@/in"); got != "line\n" {
		t.Errorf("got %q", got)
	}
}

func TestS3Streaming(t *testing.T) {
	f := newS3Folder(t)
	for i, name := range []string{"t/a1", "t/a2", "t/b/c", "t/b/_SUCCESS", "t/_logs/x", "t/map/data", "t2/d"} {
		f.both(name, s3Lines(10+i))
	}
	s3a := "s3a://" + f.bucket.Name + "/"
	for i, c := range []struct{ property, input string }{
		{"mapreduce.job.reduces=2", "t/a[!2],t/{b,map}"},
		{"mapreduce.job.maps=5", "t*/?"},
		{"mapreduce.input.fileinputformat.input.dir.recursive=true", "t"},
		{"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true", "t/"},
		{"mapreduce.fileoutputcommitter.marksuccessfuljobs=false", "t/a1"},
	} {
		out, args := fmt.Sprint("out", i), []string{"streaming", "-D", c.property, "-mapper", "cat -n", "-reducer", "cat"}
		f.ends(0, "", append(args, "-input", c.input, "-output", out)...)
		f.ends(0, "", append(args, "-input", s3a+strings.ReplaceAll(c.input, ",t", ","+s3a+"t"), "-output", s3a+out)...)
		f.expectSame(out, out)
	}
	const mapred = "org.apache.hadoop.mapred."
	f.ends(0, "", "streaming", "-D", "mapreduce.job.output.key.class=org.apache.hadoop.io.Text",
		"-input", s3a+"t/a1", "-output", s3a+"seq", "-mapper", "printenv map_input_file", "-outputformat", mapred+"SequenceFileOutputFormat")
	f.ends(0, "", "streaming", "-input", s3a+"seq", "-output", "text", "-mapper", "cat", "-inputformat", mapred+"SequenceFileInputFormat")
	if got := f.read("text/part-00000"); !strings.HasPrefix(got, s3a+"t/a1\t") {
		t.Errorf("the mapper was told %q", got)
	}
	for says, input := range map[string]string{"t/b is a folder": s3a + "t", "does not exist": s3a + "t/a", "has no bucket": "s3a://absent/x", "cannot hold keys": "s3a://a:b@c/d"} {
		f.ends(5, says, "streaming", "-input", input, "-output", "none", "-mapper", "cat")
	}
	f.ends(5, "already exists", "streaming", "-input", "t/a1", "-output", s3a+"seq", "-mapper", "cat")
}
