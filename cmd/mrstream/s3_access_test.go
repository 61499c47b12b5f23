package main

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

// An accessCase makes a bucket that only a job with the flag can read, and returns its input's URL.
type accessCase struct {
	flag    string
	prepare func(f s3Folder) string
}

var accessCases = []accessCase{
	{"no-sign-request", func(f s3Folder) string {
		public := s3test.NewBucket(f.T)
		public.Put("in/a", "a\nbad\n")
		public.Publish()
		f.proxy.Set(func(r *http.Request) s3test.Fault {
			if strings.Contains(r.URL.Path, public.Name) && r.Header.Get("Authorization") != "" {
				return s3test.Refuse(http.StatusForbidden, "InvalidAccessKeyId")
			}
			return nil
		})
		return public.URL("in")
	}},
	{"request-payer", func(f s3Folder) string {
		f.bucket.Put("in/a", "a\nbad\n")
		f.proxy.Set(func(r *http.Request) s3test.Fault {
			if r.Header.Get("X-Amz-Request-Payer") != "requester" || !strings.Contains(r.Header.Get("Authorization"), "x-amz-request-payer") {
				return s3test.Refuse(http.StatusForbidden, "AccessDenied")
			}
			return nil
		})
		return f.bucket.URL("in")
	}},
}

func TestS3AccessFlagsWorkInEveryCommand(t *testing.T) {
	for _, c := range accessCases {
		t.Run(c.flag, func(t *testing.T) {
			f := newS3Folder(t)
			input, flag := c.prepare(f), "--"+c.flag
			f.ends(2, flag, "run", input)
			for command, want := range map[string]string{"run": "bad\n", "cat": "bad\n", "splits": "in/a\t0\t6", "check": "bad"} {
				if got := f.ends(0, "", command, input, flag); !strings.Contains(got, want) {
					t.Errorf("%s gives %q", command, got)
				}
			}
			f.ends(0, "", "run", input, flag, "--key", "1", "-o", "@/out", "--tmp-dir", "@/tmp")
			f.expectOutput("a\nbad\n")
			f.ends(5, "-D mrstream."+c.flag, "streaming", "-input", input, "-output", "none", "-mapper", "cat")
			f.ends(0, "", "streaming", "-D", "mrstream."+c.flag+"=true", "-D", "mrstream.overwrite=true", "-input", input, "-output", "@/out", "-mapper", "cat")
			f.expectOutput("a\t\nbad\t\n")
			for _, role := range []string{"-m", "-r"} {
				f.ends(1, "replay", "run", input, flag, role, "awk '/bad/ { exit 3 }'", "-o", "local", "--tmp-dir", "@/tmp", "--restart")
				for _, again := range []string{flag, "--"} { // Replay remembers the flag.
					if got := f.ends(0, "", "replay", ".local.work", "--save-input", "-", again); got != "a\nbad\n" {
						t.Errorf("replay gives %q", got)
					}
				}
			}
		})
	}
}

func TestS3AccessFlagsReachSlurmNodes(t *testing.T) {
	if os.Getenv("SLURM_CONF") == "" {
		t.Skip("needs scripts/test-cluster")
	}
	for _, c := range accessCases {
		t.Run(c.flag, func(t *testing.T) {
			f := newS3Folder(t)
			f.ends(0, "", "run", c.prepare(f), "--"+c.flag, "--key", "1", "-o", "@/out", "--tmp-dir", "@/tmp", "--executor", "slurm")
			f.expectOutput("a\nbad\n")
		})
	}
}

func TestS3UnsignedInputNeedsNoWorkingKeys(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "line\n")
	f.ends(2, "leave out --no-sign-request", "run", "@/in", "--no-sign-request")
	f.bucket.Publish()
	f.write("config", "[default]\ncredential_process = false\n")
	f = f.with("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_CONFIG_FILE=config", "AWS_SHARED_CREDENTIALS_FILE=absent")
	f.ends(2, "cannot get credentials", "run", "@/in")
	if got := f.ends(0, "", "run", "@/in", "--no-sign-request"); got != "line\n" {
		t.Errorf("got %q", got)
	}
}
