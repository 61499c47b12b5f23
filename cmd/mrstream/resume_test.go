package main

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

var rounds = flag.Uint64("rounds", 5, "how many jobs to kill and resume")

func (f jobFolder) parts(output string) (all string) {
	parts, _ := filepath.Glob(f.path(output + "/*"))
	for _, part := range parts {
		name := filepath.Base(part)
		all += name + "\n" + f.read(output+"/"+name)
	}
	return all
}

var summaryFigures = regexp.MustCompile(`[\d,]+ records in, [\d,]+ out|g: lines = \d+`)

// Each round kills a job at random moments, up to three times, and then lets it finish.
func TestKillAndResume(t *testing.T) {
	t.Parallel()
	const count = `awk '{ print } END { print "reporter:counter:g,lines," NR >"/dev/stderr" }'`
	kills := 0
	for seed := range *rounds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			f, random := newJobFolder(t), rand.New(rand.NewPCG(seed, 2))
			var lines strings.Builder
			for i := range 20_000 {
				fmt.Fprintf(&lines, "%d\t%d\n", random.IntN(500), i)
			}
			f.write("in", lines.String())
			args := []string{"in", "--split-size", "24K", "-m", count}
			if seed%4 != 3 {
				args = append(args, "-r", count, "--reducers", "4")
			}
			start := time.Now()
			undisturbed := f.start(append(args, "-o", "want")...)
			f.expect(undisturbed, 0, "")
			took, want, earlier := time.Since(start), f.parts("want"), ""

			if random.IntN(2) == 0 {
				f.expect(f.start("in", "-o", "out"), 0, "")
				args, earlier = append(args, "--overwrite"), f.parts("out")
			}
			if random.IntN(2) == 0 {
				args = append(args, "--tmp-dir", "scratch", "--compress-spills")
			}
			args = append(args, "-o", "out")
			for try := 0; f.parts("out") != want || f.exists(".out.work"); try++ {
				if try == 1 {
					args = append(args, "--resume")
				}
				complete := f.parts("out") == want
				job := f.start(args...)
				killer := time.AfterFunc(time.Duration(random.Float64()*float64(took)), func() {
					if try < 3 {
						_ = job.Process.Signal(syscall.SIGKILL)
					}
				})
				_ = job.Wait()
				killer.Stop()
				said, got := job.stderr.String(), f.parts("out")
				switch status := job.ProcessState.ExitCode(); {
				case got != want && (got != earlier || status == 0 || f.exists("out") && earlier == ""):
					t.Fatalf("a wrong output after status %d:\n%s", status, said)
				case status == -1:
					kills++
				case status == 2 && complete && strings.Contains(said, "already exists") && !f.exists(".out.work"):
					// It was killed while it tidied up.
				case status != 0 || f.exists(".out.work"):
					t.Fatalf("status %d, or the work folder is left:\n%s", status, said)
				case !complete:
					if got, want := summaryFigures.FindAllString(said, -1), summaryFigures.FindAllString(undisturbed.stderr.String(), -1); fmt.Sprint(got) != fmt.Sprint(want) {
						t.Fatalf("counted %q, want %q", got, want)
					}
				}
			}
			if left, _ := os.ReadDir(f.path("scratch")); len(left) > 0 {
				t.Errorf("%v is left in --tmp-dir", left)
			}
		})
	}
	t.Logf("%d kills in %d rounds", kills, *rounds)
}

func TestLongWorkIsNotDiscardedUnasked(t *testing.T) {
	t.Parallel()
	for flag, says := range map[string]string{"--resume": "reused 1 map task", "--restart": "done"} {
		f := newJobFolder(t)
		f.write("in", "a\n")
		f.expect(f.start("in", "-r", "false", "-o", "out"), 1, "kept .out.work")
		_, entry, _ := strings.Cut(f.read(".out.work/journal.jsonl"), " ")
		entry, _, _ = strings.Cut(entry, "\n")
		entry = regexp.MustCompile(`"Elapsed":\d+`).ReplaceAllString(entry, fmt.Sprintf(`"Elapsed":%d`, 90*time.Second))
		f.write(".out.work/journal.jsonl", fmt.Sprintf("%08x %s", crc32.ChecksumIEEE([]byte(entry)), entry))

		f.expect(f.start("in", "-r", "cat", "-o", "out"), 2, "holds 1m30s of work from an earlier run; add --resume to use it, or --restart")
		f.expect(f.start("in", "-r", "cat", "-o", "out", flag), 0, says)
	}
}
