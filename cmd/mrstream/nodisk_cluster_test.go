package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/batch"
	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

// podsVariable has a stand-in take the place of Kubernetes, and names the folder for its pods' folders.
const podsVariable = "MRSTREAM_TEST_PODS"

func init() {
	if os.Getenv(podsVariable) != "" {
		compile.Clusters["kubernetes"] = compile.Cluster{
			Earlier: standIn{},
			New:     func(j compile.Job) (executor.Factory, error) { return standIn{j.Image}, nil },
		}
	}
}

// A standIn starts each element as a process in an empty folder, with a bare environment. Its
// processes outlive the job, as pods do.
type standIn struct{ image string }

func (s standIn) Traits() executor.Traits {
	traits := batch.Traits()
	traits.NoSharedDisk, traits.Image = true, s.image
	return traits
}

func (s standIn) Open(config executor.Config) executor.Executor {
	return batch.New("the stand-in", standInPods{}, s.Traits(), config)
}

// standInPods has the batch.State of each element.
type standInPods map[string]*atomic.Int64

func (standInPods) Limits(context.Context) (batch.Limits, error) {
	return batch.Limits{ArraySize: 100, Queued: 100, Slots: 2}, nil
}

func (standInPods) Cancel(context.Context, string) error { return nil }

func (pods standInPods) Poll(_ context.Context, _ string, ids []string) (statuses []batch.Status, _ error) {
	for _, id := range ids {
		statuses = append(statuses, batch.Status{State: batch.State(pods[id].Load()), Reason: "ended"})
	}
	return statuses, nil
}

func (pods standInPods) Submit(_ context.Context, array batch.Array) (ids []string, _ error) {
	program, err := batch.FindProgram()
	if err != nil {
		return nil, err
	}
	for i := range array.Size {
		id := fmt.Sprintf("%s/%d.batch", array.Dir, i)
		pod := exec.Command(program.Path, "task", program.Build, "n1", id)
		pod.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
			return !strings.HasPrefix(pair, "AWS_") && !strings.HasPrefix(pair, "GO")
		}), array.Env...)
		// The image has a program that the job's machine lacks.
		pod.Env = append(pod.Env, "PATH="+os.Getenv("PATH")+":"+os.Getenv(podsVariable), "HOME="+os.Getenv("HOME"))
		pod.Dir, err = os.MkdirTemp(os.Getenv(podsVariable), "pod")
		if err == nil {
			err = pod.Start()
		}
		if err != nil {
			return nil, err
		}
		state := new(atomic.Int64)
		state.Store(int64(batch.Running))
		ids, pods[id] = append(ids, id), state
		go func() {
			end := batch.Gone
			if pod.Wait() != nil {
				end = batch.Failed
			}
			state.Store(int64(end))
		}()
	}
	return ids, nil
}

// A noDiskFolder is a place to run jobs on the stand-in, with a store of their own.
type noDiskFolder struct {
	jobFolder
	s3   *s3test.Memory
	pods string
}

var noDiskFlags = []string{"executor=kubernetes", "image=one", "tmp-dir=s3://bucket/tmp"}

func newNoDiskFolder(t *testing.T) noDiskFolder {
	pods, err := os.MkdirTemp("", "pods")
	f := noDiskFolder{newJobFolder(t), s3test.NewMemory(t), pods}
	f.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(pods) }) // A pod that has outlived its job may still be ending.
	f.env = append(f.s3.Env(), podsVariable+"="+pods)
	return f
}

func (f noDiskFolder) onCluster(args ...string) *startedJob {
	var flags []string
	for _, flag := range noDiskFlags {
		flags = append(flags, "--"+flag)
	}
	return f.command(append(flags, args...)...)
}

func (f noDiskFolder) submit(args ...string) *startedJob {
	f.Helper()
	job := f.onCluster(args...)
	f.must(job.Start())
	return job
}

// stored lists the keys that have a text in them.
func (f noDiskFolder) stored(text string) (keys []string) {
	for key := range f.s3.Objects() {
		if strings.Contains(key, text) {
			keys = append(keys, key)
		}
	}
	return keys
}

// requests counts those of a kind since the last call that have a text in them.
func (f noDiskFolder) requests(kind, text string) int {
	return len(slices.DeleteFunc(f.s3.TakeRequests(), func(request string) bool {
		return !strings.HasPrefix(request, kind+" ") || !strings.Contains(request, text)
	}))
}

func (f noDiskFolder) expectTidy() {
	f.Helper()
	if left := f.stored("tmp/"); left != nil {
		f.Errorf("left in --tmp-dir: %v", left)
	}
}

// joined returns the content of an output's parts, in order.
func (f jobFolder) joined(output string) (content string) {
	for i := 0; f.exists(fmt.Sprintf("%s/part-%05d", output, i)); i++ {
		content += f.read(fmt.Sprintf("%s/part-%05d", output, i))
	}
	return content
}
