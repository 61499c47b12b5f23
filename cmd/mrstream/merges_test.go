package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

// A farFolder runs local jobs that keep their runs on a stand-in for S3.
type farFolder struct {
	jobFolder
	server *s3test.Memory
}

func newFarFolder(t *testing.T) farFolder {
	t.Parallel()
	return farFolder{newJobFolder(t), s3test.NewMemory(t)}
}

func (f farFolder) startFar(args ...string) *startedJob {
	job := f.command(slices.Concat(args, []string{"--tmp-dir", "s3://bucket/tmp", "-o", "out"})...)
	job.Env = append(job.Env, f.server.Env()...)
	f.must(job.Start())
	return job
}

// expectAsOnDisk compares out with what a job makes that merges nothing beforehand.
func (f farFolder) expectAsOnDisk(args ...string) {
	f.Helper()
	f.expectLocalOutput(args...)
	if left := f.server.Objects(); len(left) > 0 {
		f.Errorf("%d objects are left", len(left))
	}
}

// runsOf lists the stored runs that a phase has made.
func (f farFolder) runsOf(phase string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.server.Objects())), func(key string) bool { return !strings.Contains(key, "-"+phase+"-") })
}

// replace removes an object if the content is empty.
func (f farFolder) replace(key, content string) {
	method := http.MethodPut
	if content == "" {
		method = http.MethodDelete
	}
	request, err := http.NewRequest(method, f.server.URL+"/bucket/"+key, strings.NewReader(content))
	f.must(err)
	answer, err := http.DefaultClient.Do(request)
	f.must(err)
	answer.Body.Close()
}

func countRequests(requests []string, method, phase string) (n int) {
	for _, request := range requests {
		if strings.HasPrefix(request, method+" ") && strings.Contains(request, phase) {
			n++
		}
	}
	return n
}

// spreadLines returns lines of 16 bytes, whose keys repeat and whose values tell their order.
func spreadLines(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "k%05d\t%08d\n", i*7919%20011, i)
	}
	return lines.String()
}

func TestManyMapsAndReducersMakeFewRequests(t *testing.T) {
	const maps, reducers, lines = 400, 200, 1000
	f := newFarFolder(t)
	f.write("in", spreadLines(maps*lines))
	args := []string{"in", fmt.Sprint("--split-size=", 16*lines), fmt.Sprint("--reducers=", reducers)}
	f.expect(f.startFar(args...), 0, "")
	requests := f.server.TakeRequests()
	// Two for each map's run, and one for each reducer and each of 20 merged runs.
	if gets := countRequests(requests, "GET", ".run"); countRequests(requests, "PUT", "-map-") != maps || gets > 2*maps+20*reducers {
		t.Errorf("%d GETs", gets)
	}
	f.expectAsOnDisk(args...)
}

// merging makes 64 runs of the file "in", and so 8 merge tasks.
var merging = []string{"in", "--split-size=8000", "--reducers=70"}

func TestMergingFirstKeepsTheOutput(t *testing.T) {
	lines := spreadLines(32_000)
	for name, c := range map[string]struct {
		in   string
		args []string
	}{
		"combiner":     {lines, []string{"-c", "uniq -w6", "-r", "uniq -c -w6"}},
		"built-ins":    {lines, []string{"--key=1", "-r", "@count,sum:2,max:2"}},
		"ranges":       {lines, []string{"--partition=range", "--compress-spills"}},
		"two steps":    {lines, []string{"-r", "@sum", "--then", "--sort=2nr", "--reducers=70"}},
		"long records": {strings.Repeat(lines[:60_000]+strings.Repeat("k", 70_000)+"\tlong\n", 8), nil},
		"random order": {strings.ReplaceAll(spreadLines(50_000), "\t", strings.Repeat(" ", 1000)), []string{"--random-order=1", "--split-size=4M", "--reducers=300", "--memory=15M"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFarFolder(t)
			f.write("in", c.in)
			args := slices.Concat(merging, c.args)
			if name == "random order" { // Its runs are those that scattering spills.
				args = append(c.args, "in")
			}
			f.expect(f.startFar(args...), 0, "")
			if countRequests(f.server.TakeRequests(), "PUT", "-merge-") == 0 {
				t.Error("nothing was merged")
			}
			f.expectAsOnDisk(args...)
		})
	}
}

func TestResumeKeepsTheMergedRunsThatAreStillGood(t *testing.T) {
	f := newFarFolder(t)
	f.write("in", spreadLines(32_000))
	f.write("reduce.sh", "exit 1")
	args := slices.Concat(merging, []string{"-r", "sh reduce.sh"})
	f.expect(f.startFar(args...), 1, "reducer failed")
	merged := f.runsOf("merge")
	if len(merged) != 8 || len(f.server.Objects()) != 64+8 {
		t.Fatalf("%d merged runs among %d objects", len(merged), len(f.server.Objects()))
	}
	f.replace(merged[2], "")
	f.replace(merged[5], "damaged")
	f.replace(f.runsOf("map")[0], "") // It comes out the same, so its merged run stays.
	f.expectMatch(f.startFar(append(args, "--resume")...), 1, "(?s)reused 63 map tasks.*reused 6 merge tasks of 8")

	f.write("reduce.sh", "cat")
	f.server.TakeRequests()
	f.expect(f.startFar(append(args, "--resume")...), 0, "reused 8 merge tasks of 8")
	if puts := countRequests(f.server.TakeRequests(), "PUT", ".run"); puts > 0 {
		t.Errorf("%d runs were made again", puts)
	}
	f.expectAsOnDisk(args...)
}

func TestResumeDropsRunsMergedFromOtherMaps(t *testing.T) {
	f := newFarFolder(t)
	f.write("in", spreadLines(32_000))
	f.expect(f.startFar(append(slices.Clone(merging), "-r", "false")...), 1, "reducer failed")
	args := slices.Concat(merging, []string{"-m", "tr k K"})
	f.expect(f.startFar(append(args, "--resume")...), 0, "the command changed")
	f.expectAsOnDisk(args...)
}

// held stops the task with a number, the first time that it runs, until there is a file "go".
func held(number int) string {
	return fmt.Sprintf(`if [ $mapreduce_task_partition = %d ] && mkdir held 2>/dev/null; then until [ -e go ]; do sleep 0.05; done; fi; cat`, number)
}

func TestLostRunsAreMadeAgainAroundAMerge(t *testing.T) {
	for name, c := range map[string]struct {
		args       []string
		lose, says string
	}{
		"a map's":  {[]string{"-m", held(63)}, "map", "running its map task again"},
		"a merged": {[]string{"-r", `if mkdir held 2>/dev/null; then until [ -e go ]; do sleep 0.05; done; fi; cat`}, "merge", "running its merge task again"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFarFolder(t)
			f.write("in", spreadLines(32_000))
			args := slices.Concat(merging, c.args, []string{"-j1"})
			job := f.startFar(args...)
			f.await("the held task", func() bool { return f.exists("held") })
			f.replace(f.runsOf(c.lose)[3], "")
			f.server.TakeRequests()
			f.write("go", "")
			f.expect(job, 0, c.says)
			// The held map's run, the lost one and 8 merged, or the lost one alone. A merge that fails may store its start.
			if puts := countRequests(f.server.TakeRequests(), "PUT", ".run"); puts > map[string]int{"map": 11, "merge": 1}[c.lose] {
				t.Errorf("%d runs were made", puts)
			}
			f.expectAsOnDisk(args...)
		})
	}
}

func TestCtrlCLeavesNoMergedRunsOfAJobThatCannotResume(t *testing.T) {
	f := newFarFolder(t)
	job := f.command("--split-size=8000", "--reducers=70", "-r", held(0), "--tmp-dir", "s3://bucket/tmp")
	job.Env, job.Stdin = append(job.Env, f.server.Env()...), strings.NewReader(spreadLines(32_000))
	f.must(job.Start())
	f.await("the held task", func() bool { return f.exists("held") })
	merged := len(f.runsOf("merge"))
	f.must(job.Process.Signal(os.Interrupt))
	_ = job.Wait()
	if left := len(f.server.Objects()); merged != 8 || left > 0 {
		t.Errorf("%d merged runs, and %d objects left\n%s", merged, left, &job.stderr)
	}
}
