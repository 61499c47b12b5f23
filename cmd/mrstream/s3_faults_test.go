package main

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

// s3Gate is a script that passes its input on once the file "go" exists.
const s3Gate = "touch waiting; until [ -e go ]; do sleep 0.02; done; cat"

func (f s3Folder) launchToGate(args ...string) *startedJob {
	f.Helper()
	job := f.launch(args...)
	f.await("the gate", func() bool { return f.exists("waiting") })
	return job
}

// when has the proxy meet the requests of a method, whose path ends so, with a fault.
func (f s3Folder) when(method, suffix string, fault s3test.Fault) {
	f.proxy.Set(func(r *http.Request) s3test.Fault {
		if r.Method == method && strings.HasSuffix(r.URL.Path, suffix) {
			return fault
		}
		return nil
	})
}

// killAtPut kills a job as it makes a request, which then takes effect or not.
func (f s3Folder) killAtPut(suffix string, takesEffect bool, args ...string) {
	f.Helper()
	reached := make(chan struct{}, 100)
	f.when(http.MethodPut, suffix, func(w http.ResponseWriter, r *http.Request, forward func() *http.Response) {
		if takesEffect {
			forward().Body.Close()
		}
		reached <- struct{}{}
		s3test.Hang(w, r, forward)
	})
	job := f.launch(args...)
	f.await("the request", func() bool { return len(reached) > 0 })
	f.must(job.Process.Kill())
	f.expect(job, -1, "")
	f.proxy.Set(nil)
}

// ageClaims sets the server's clock on by an hour.
func (f s3Folder) ageClaims() {
	f.when(http.MethodGet, "/claim", func(w http.ResponseWriter, r *http.Request, forward func() *http.Response) {
		s3test.Pass(w, r, func() *http.Response {
			answer := forward()
			answer.Header.Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			return answer
		})
	})
}

func (f s3Folder) expectOutput(content string) {
	f.Helper()
	f.expectKeys("out", "out/_SUCCESS", "out/part-00000")
	if got := f.bucket.Get("out/part-00000"); got != content {
		f.Fatalf("the output is %q, want %q", got, content)
	}
}

func (f s3Folder) expectNoParts() {
	f.Helper()
	for _, key := range f.bucket.Keys("out/") {
		if !strings.HasPrefix(key, "out/_mrstream/") {
			f.Fatalf("left %s", key)
		}
	}
}

func TestS3ExactlyOneRacerWins(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "line\n")
	var jobs []*startedJob
	for _, name := range strings.Fields("a b c d e f") {
		jobs = append(jobs, f.elsewhere().launch("run", "@/in", "-o", "@/out", "-r", "echo "+name))
	}
	var winners []string
	for i, job := range jobs {
		if job.Wait() == nil {
			winners = append(winners, string(rune('a'+i))+"\n")
		} else if job.ProcessState.ExitCode() != 2 {
			t.Errorf("a loser said %s", &job.stderr)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("won: %q", winners)
	}
	f.expectOutput(winners[0])
}

func TestS3RacerThatClaimsAfterTheOtherHasFinished(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "line\n")
	slow, claiming, finished := f.elsewhere(), make(chan struct{}, 100), make(chan struct{})
	slow.when(http.MethodPut, "/claim", func(w http.ResponseWriter, r *http.Request, forward func() *http.Response) {
		claiming <- struct{}{}
		select {
		case <-finished:
		case <-t.Context().Done():
		}
		s3test.Pass(w, r, forward)
	})
	job := slow.launch("run", "@/in", "-o", "@/out", "-r", "echo slow")
	f.await("the claim", func() bool { return len(claiming) > 0 })
	f.ends(0, "", "run", "@/in", "-o", "@/out", "-r", "echo fast")
	close(finished)
	f.expect(job, 2, "already exists")
	f.expectOutput("fast\n")
}

func TestS3LiveClaimIsNotTakenOver(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "line\n")
	job := f.launchToGate("run", "@/in", "-o", "@/out", "-r", s3Gate)
	f.ends(2, "another job is writing", "run", "@/in", "-o", "@/out", "--resume")
	other := f.elsewhere()
	other.ends(2, "another job is writing", "run", "@/in", "-o", "@/out")
	other.must(os.CopyFS(other.dir, os.DirFS(f.dir))) // A copy of the work folder is not its lock.
	other.ends(2, "another job is writing", "run", "@/in", "-o", "@/out", "--overwrite")
	f.write("go", "")
	f.expect(job, 0, "")
	f.expectOutput("line\n")
}

func TestS3KilledJobIsResumed(t *testing.T) {
	f := newS3Folder(t)
	f.both("in", s3Lines(2000))
	args := []string{"run", "@/in", "-o", "@/out", "--tmp-dir", "@/tmp", "--split-size", "30K", "-m", "echo >>mapped; cat", "-r", s3Gate}
	job := f.launchToGate(args...)
	f.must(job.Process.Kill())
	f.expect(job, -1, "")
	f.expectNoParts()
	f.write("go", "")
	f.ends(2, "a job that has died", args...)
	mapped, runs := len(f.read("mapped")), f.bucket.Keys("tmp/")
	f.bucket.Remove(runs[0])
	f.ends(0, "redoing 1 map task", append(args, "--resume")...)
	if len(runs) != 4 || len(f.read("mapped")) != mapped+1 {
		t.Errorf("%d runs; %d mappers and then %d", len(runs), mapped, len(f.read("mapped")))
	}
	f.expectOutput(f.ends(0, "", "run", "in", "--key", "1"))
	f.expectKeys("tmp")
}

func TestS3JobThatLostItsClaimPublishesNothing(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "old\n")
	job := f.launchToGate("run", "@/in", "-o", "@/out", "--overwrite", "-r", s3Gate)
	f.must(job.Process.Signal(syscall.SIGSTOP))
	other := f.elsewhere()
	other.ageClaims()
	other.ends(2, "a job that has died", "run", "@/in", "-o", "@/out")
	other.ends(0, "", "run", "@/in", "-o", "@/out", "--overwrite", "-r", "echo new")
	f.write("go", "")
	f.must(job.Process.Signal(syscall.SIGCONT))
	f.expect(job, 1, "publishes nothing")
	f.expectOutput("new\n")
}

func TestS3OutputOfAScriptSinceEditedIsNotTakenForFinished(t *testing.T) {
	f := newS3Folder(t)
	f.both("in", "a\n")
	f.write("map.sh", "echo old\n")
	args := []string{"run", "@/in", "-m", "sh map.sh", "-o", "@/out", "--overwrite"}
	f.killAtPut("/_SUCCESS", true, args...)
	f.write("map.sh", "echo new\n")
	f.ends(0, "", append(args, "--resume")...)
	f.ends(0, "", "run", "in", "-m", "sh map.sh", "-o", "local")
	f.expectSame("out", "local")
}

func TestS3JobKilledInItsCommit(t *testing.T) {
	for name, c := range map[string]struct {
		suffix      string
		takesEffect bool
		says        string
	}{
		"before the intent":   {"/commit", false, "reused 2 reduce tasks"},
		"among the parts":     {"/part-00001", true, "reused 2 reduce tasks"},
		"before _SUCCESS":     {"/_SUCCESS", false, "reused 2 reduce tasks"},
		"just after _SUCCESS": {"/_SUCCESS", true, "had already finished"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newS3Folder(t)
			f.both("in", s3Lines(100))
			f.ends(0, "", "run", "in", "-o", "local", "--reducers", "2")
			f.ends(0, "", "run", "in", "-o", "@/out", "--reducers", "3")
			args := []string{"run", "@/in", "-o", "@/out", "--reducers", "2", "--overwrite"}
			f.killAtPut(c.suffix, c.takesEffect, args...)
			keys := f.bucket.Keys("out/")
			if intact := slices.Contains(keys, "out/part-00002"); slices.Contains(keys, "out/_SUCCESS") != (intact || name == "just after _SUCCESS") {
				t.Errorf("the kill left %q", keys)
			}
			f.ends(0, c.says, append(args, "--resume")...)
			f.expectSame("out", "local")
		})
	}
}

func TestS3HalfACommitIsClearedFromAnotherMachine(t *testing.T) {
	f := newS3Folder(t)
	f.both("in", "line\n")
	f.killAtPut("/_SUCCESS", false, "run", "in", "-o", "@/out", "--reducers", "3")
	other := f.elsewhere()
	other.ageClaims()
	other.ends(0, "", "run", "@/in", "-o", "@/out", "--resume")
	f.expectOutput("line\n")
}

func TestS3FailedCommitTakesItsPartsBack(t *testing.T) {
	for _, suffix := range []string{"/part-00002", "/_SUCCESS"} {
		t.Run(suffix[1:], func(t *testing.T) {
			f := newS3Folder(t).with("AWS_MAX_ATTEMPTS=2")
			f.write("in", s3Lines(100))
			args := []string{"run", "in", "--reducers", "4", "-o"}
			f.when(http.MethodPut, suffix, s3test.LoseAnswer)
			f.ends(1, "gave up after 2 attempts", append(args, "@/out")...)
			f.expectNoParts()
			f.proxy.Set(nil)
			f.ends(0, "reused 4 reduce tasks", append(args, "@/out", "--resume")...)
			f.ends(0, "", append(args, "local")...)
			f.expectSame("out", "local")
		})
	}
}

func TestS3FailedJobIsReplayedAndHarmsNoOutput(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", "a\nbad\nc\n")
	f.bucket.Put("packed.gz", gzipped("a\nbad\nc\n"))
	f.ends(0, "", "run", "@/in", "-o", "@/out")
	const picky = "awk '/bad/ { exit 3 } { print }'"
	for _, job := range [][]string{{"@/in", "-m", picky}, {"@/packed.gz", "-m", picky}, {"@/in", "-r", picky}} {
		f.ends(1, "mrstream replay .s3-test-", append([]string{"run", "-o", "@/out", "--overwrite", "--tmp-dir", "@/tmp"}, job...)...)
		f.expectOutput("a\nbad\nc\n")
		replay := f.launch("replay", f.workFolders()[0])
		_ = replay.Wait()
		if said := replay.Stdout.(*strings.Builder).String(); !strings.Contains(said, "bad\n") {
			t.Errorf("replay of %q said %s%s", job, said, &replay.stderr)
		}
	}
	f.ends(0, "", "run", "@/in", "-o", "@/out", "--overwrite")
	f.expectKeys("tmp")
}

func TestS3ObjectReplacedMidJob(t *testing.T) {
	f := newS3Folder(t)
	f.bucket.Put("in", strings.Repeat("old\n", 1000))
	job := f.launchToGate("run", "@/in", "-o", "@/out", "-m", s3Gate, "-j", "1", "--split-size", "1K", "--attempts", "3")
	f.bucket.Put("in", strings.Repeat("new\n", 1000))
	f.write("go", "")
	f.expect(job, 1, "it was replaced")
	f.expectKeys("out")
}

func TestS3CtrlCDoesNotWaitForTheNetwork(t *testing.T) {
	for _, from := range []string{"/commit", "/in", "/claim", ".run", ".part", "/part-00000"} {
		t.Run(from[1:], func(t *testing.T) {
			f := newS3Folder(t)
			f.bucket.Put("in", "line\n")
			hung := make(chan struct{}, 100)
			f.proxy.Set(func(r *http.Request) s3test.Fault {
				if len(hung) == 0 && !strings.HasSuffix(r.URL.Path, from) {
					return nil
				}
				hung <- struct{}{}
				return s3test.Hang
			})
			job := f.launch("run", "@/in", "-o", "@/out", "--tmp-dir", "@/tmp", "--key", "1")
			f.await("the request", func() bool { return len(hung) > 0 })
			f.must(job.Process.Signal(syscall.SIGINT))
			// Half the time after which a silent connection is dropped anyway.
			defer time.AfterFunc(30*time.Second, func() { _ = job.Process.Kill() }).Stop()
			f.expect(job, 130, "stopped by SIGINT")
			f.proxy.Set(nil)
			f.ends(0, "", "run", "@/in", "-o", "@/out", "--key", "1", "--resume")
			f.expectOutput("line\n")
			f.expectKeys("tmp")
		})
	}
}

func TestS3ResumeWithAnotherStep(t *testing.T) {
	f := newS3Folder(t)
	f.write("in", "line\n")
	args := []string{"run", "in", "-o", "@/out", "-r", "cat"}
	f.killAtPut("/commit", false, args...)
	f.ends(0, "", append(args, "--resume", "--then", "-m", "tr a-z A-Z")...)
	f.expectOutput("LINE\n")
}
