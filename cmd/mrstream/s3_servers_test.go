package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

// newStandInFolder runs jobs against a read-only server that needs no MinIO.
func newStandInFolder(t *testing.T, objects map[string]string, intercept func(http.ResponseWriter, *http.Request) bool) s3Folder {
	t.Parallel()
	return s3Folder{
		jobFolder: newJobFolder(t), bucket: s3test.Bucket{Name: "bkt"},
		proxy: &s3test.Proxy{URL: s3test.NewStandIn(t, objects, intercept)},
		env: []string{
			"AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=hush", "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL_S3=", "AWS_PROFILE=",
			"AWS_CONFIG_FILE=absent", "AWS_SHARED_CREDENTIALS_FILE=absent", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		},
	}
}

// expectRead checks what both front ends make of an input.
func (f s3Folder) expectRead(input, want string) {
	f.Helper()
	if got := f.ends(0, "", "run", input); got != want {
		f.Errorf("run %s gives %q, want %q", input, got, want)
	}
	f.ends(0, "", "streaming", "-D", "mrstream.overwrite=true", "-input", input, "-output", "out", "-mapper", "cat", "-reducer", "cut -f1")
	if got := strings.ReplaceAll(f.read("out/part-00000"), "\t", ""); got != want {
		f.Errorf("streaming %s gives %q, want %q", input, got, want)
	}
}

func (f s3Folder) expectUnread(input, says string) {
	f.Helper()
	f.ends(2, says, "run", input)
	f.ends(5, says, "streaming", "-input", input, "-output", "none", "-mapper", "cat")
}

func TestS3EmptyObjectThatMarksAFolder(t *testing.T) {
	f := newStandInFolder(t, map[string]string{"mk": "", "mk-2": "", "mk/a": "a\n", "mk/b": "b\n", "full": "full\n", "full/a": "a\n"}, nil)
	for input, want := range map[string]string{"mk": "a\nb\n", "m?": "a\nb\n", "{mk,mk-2}": "a\nb\n", "mk-2": "", "full": "full\n"} {
		f.expectRead("@/"+input, want)
	}
}

func TestS3UnfinishedOutputIsNoInput(t *testing.T) {
	f := newStandInFolder(t, map[string]string{
		"days/half/_mrstream/claim": "{}", "days/half/part-00000": "half\n", "days/half/x/part-00000": "half\n",
		"days/cut/_mrstream/commit": "[]", "days/cut/part-00000": "half\n",
		"ok/running/_mrstream/claim": "{}",
		"ok/redone/_mrstream/claim":  "{}", "ok/redone/_SUCCESS": "", "ok/redone/part-00000": "whole\n",
	}, nil)
	for _, input := range []string{"days/half", "days/half/", "days/half/part-*", "days/half/x", "days/h*", "days/*/part-*", "days/cut", "days", "ok/running"} {
		f.expectUnread("@/"+input, "has not finished")
	}
	for _, input := range []string{"ok/redone", "ok/redone/part-*", "ok/*"} {
		f.expectRead("@/"+input, "whole\n")
	}
	f.expectRead("@/days/half/part-00000", "half\n")
}

func TestS3JobKilledWhileFetchingShippedFilesCanRunAgain(t *testing.T) {
	var fetching atomic.Bool
	f := newStandInFolder(t, map[string]string{"table": "shipped\n"}, func(_ http.ResponseWriter, r *http.Request) bool {
		hangs := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/table") && !fetching.Swap(true)
		if hangs {
			<-r.Context().Done()
		}
		return hangs
	})
	f.write("in", "a\n")
	args := []string{"streaming", "-files", "@/table", "-input", "in", "-output", "out", "-mapper", "cat - table", "-numReduceTasks", "0"}
	job := f.launch(args...)
	f.await("the download", fetching.Load)
	f.must(job.Process.Kill())
	f.expect(job, -1, "")

	f.ends(0, "", args...)
	if got := f.read("out/part-00000"); got != "a\t\nshipped\t\n" {
		t.Errorf("the output is %q", got)
	}
}

func TestS3KeysThatReallyHaveEmptyNames(t *testing.T) {
	f := newStandInFolder(t, map[string]string{"logs//a": "odd\n", "plain/a": "a\n"}, nil)
	for _, input := range []string{"logs//a", "logs//*"} {
		f.expectRead("@/"+input, "odd\n")
	}
	f.expectUnread("@/plain//a", "write s3://bkt/plain/a")
}

func TestS3AmbiguousURLsAreRefused(t *testing.T) {
	f := newS3Folder(t)
	f.both("in", "a\nb\n")
	f.ends(0, "", "run", "in", "-o", "@/top/out", "--reducers", "2")
	before, name := f.bucket.Keys(""), f.bucket.Name
	for _, url := range []string{
		"@//top/out", "@/top//out", "@/./top/out", "@/top/x/../out", "@/top/out/.", "S3://" + name + "//top/out",
		"s3:/" + name + "/top/out", "s3:" + name + "/top/out", "S3A:/" + name + "/top/out",
	} {
		says := "://" + name + "/top/out"
		f.ends(2, says, "run", "in", "-o", url)
		f.ends(2, says, "run", "in", "--tmp-dir", url)
		f.expectUnread(url, says)
		f.expectUnread(url+"/part-*", says)
		f.ends(5, says, "streaming", "-input", "in", "-output", url, "-mapper", "cat")
	}
	f.ends(2, "already exists", "run", "in", "-o", "S3://"+name+"/top/out//")
	if f.expectKeys("", before...); f.exists("s3:") {
		t.Error("a local folder was made")
	}
}

func TestS3HeadersThatDoNotParse(t *testing.T) {
	f := newStandInFolder(t, map[string]string{"in": "line\n"}, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Expires", "0")
		w.Header().Set("X-Amz-Restore", "soon")
		return false
	})
	f.expectRead("@/in", "line\n")
}

func TestS3ArchivedObjectIsNamed(t *testing.T) {
	f := newStandInFolder(t, map[string]string{"in/cold": "line\n"}, func(w http.ResponseWriter, r *http.Request) bool {
		archived := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/cold")
		if archived {
			s3test.Refuse(http.StatusForbidden, "InvalidObjectState")(w, r, nil)
		}
		return archived
	})
	f.ends(2, "in/cold: it is archived", "run", "@/in")
}

func TestS3GlobInADirectoryBucket(t *testing.T) {
	f := newStandInFolder(t, map[string]string{"in/a1": "1\n", "in/a2": "2\n", "in/b": "b\n"}, func(w http.ResponseWriter, r *http.Request) bool {
		prefix := r.URL.Query().Get("prefix")
		partial := prefix != "" && !strings.HasSuffix(prefix, "/")
		if partial {
			s3test.Refuse(http.StatusBadRequest, "InvalidRequest")(w, r, nil)
		}
		return partial
	})
	f.expectRead("s3://bkt--usw2-az1--x-s3/in/a*", "1\n2\n")
}

// refusePuts has the proxy refuse the PUTs with a header that starts so.
func (f s3Folder) refusePuts(header, start string, status int, code string) {
	f.proxy.Set(func(r *http.Request) s3test.Fault {
		if value := r.Header.Get(header); r.Method == http.MethodPut && value != "" && strings.HasPrefix(value, start) {
			return s3test.Refuse(status, code)
		}
		return nil
	})
}

func TestS3ServerThatTakesOnlyBareETags(t *testing.T) {
	f := newS3Folder(t)
	f.write("in", "line\n")
	f.refusePuts("If-Match", `"`, http.StatusPreconditionFailed, "PreconditionFailed")
	args := []string{"run", "in", "-o", "@/out", "-r", s3Gate}
	job := f.launchToGate(args...)
	f.must(job.Process.Kill())
	f.expect(job, -1, "")
	f.write("go", "")
	f.ends(0, "", append(args, "--resume")...)
	f.expectOutput("line\n")
}

func TestS3ServerThatCannotCommitIsFoundBeforeAnyTask(t *testing.T) {
	f := newS3Folder(t)
	f.write("in", "line\n")
	for _, c := range []struct {
		header     string
		status     int
		code, says string
	}{
		{"If-Match", http.StatusPreconditionFailed, "PreconditionFailed", "refuses conditional PUTs"},
		{"If-Match", http.StatusNotImplemented, "NotImplemented", "refuses conditional PUTs"},
		{"If-Match", http.StatusNotFound, "NoSuchKey", "refuses conditional PUTs"},
		{"If-Match", http.StatusBadRequest, "InvalidArgument", "InvalidArgument"},
		{"If-None-Match", http.StatusPreconditionFailed, "PreconditionFailed", "refuses conditional PUTs"},
		{"If-None-Match", http.StatusNotImplemented, "NotImplemented", "refuses conditional PUTs"},
		{"X-Amz-Copy-Source", http.StatusNotImplemented, "NotImplemented", "copies objects"},
	} {
		f.refusePuts(c.header, "", c.status, c.code)
		if f.ends(2, c.says, "run", "in", "-m", "touch ran", "-o", "@/out"); f.exists("ran") {
			t.Fatalf("%v: a task ran", c)
		}
		f.expectKeys("")
	}
}

func TestS3ClaimIsSeenWithoutAConditionalPut(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "line\n")
	job := f.launchToGate("run", "@/in", "-o", "@/out", "-r", s3Gate)
	other := f.elsewhere()
	other.ends(2, "another job is writing", "run", "@/in", "-o", "@/out")
	for _, r := range other.proxy.Requests() {
		if r.Method == http.MethodPut {
			t.Errorf("a server that ignores conditions would have let %s be written", r.URL.Path)
		}
	}
	f.write("go", "")
	f.expect(job, 0, "")
}
