package kubernetes

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

func TestTheFirstBadNameIsTheOneReported(t *testing.T) {
	for range 200 {
		expectError(t, (&Options{Namespace: "My Team", ServiceAccount: "Me"}).Load(), `^--namespace "My Team" is no name`)
	}
	expectError(t, (&Options{Namespace: "team", ServiceAccount: "Me"}).Load(), `^--service-account "Me" is no name`)
}

func TestLimits(t *testing.T) {
	f := newFake(t, Options{Throttle: 7})
	limits, err := f.Limits(t.Context())
	if err != nil || limits.Throttle != 7 || !limits.Lingers {
		t.Errorf("%+v, %v", limits, err)
	}
	f.submit(1)
	for _, call := range f.calls[1:] {
		if !strings.Contains(call, "--context=work --namespace=team") {
			t.Errorf("kubectl %s may go to another cluster", call)
		}
	}
	f.nodes = "arm64 arm64"
	_, err = f.Limits(t.Context())
	expectError(t, err, "nodes are arm64, and .* is for amd64; .*--linux-binary")
	f.denied = "delete"
	_, err = f.Limits(t.Context())
	expectError(t, err, "may not delete jobs, delete secrets in the Kubernetes namespace team")
}

func TestTheDocumentedRoleHasJustThePermissionsChecked(t *testing.T) {
	page, err := os.ReadFile("../../../docs/kubernetes.md")
	must(t, err)
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	var role struct {
		Rules []struct{ APIGroups, Resources, Verbs []string }
	}
	must(t, checkShape(parse(t, example), &role))
	var documented []permission
	for _, rule := range role.Rules {
		for _, verb := range rule.Verbs {
			documented = append(documented, permission{verb, rule.APIGroups[0], rule.Resources[0]})
		}
	}
	if !slices.Equal(documented, permissions) {
		t.Errorf("the docs have %v", documented)
	}
}

func TestOnlyTheSecretHoldsSecrets(t *testing.T) {
	f := newFake(t, Options{})
	f.submit(3)
	for _, want := range []string{"files.KEYS.key:hush-1", "signed-by=hush-1", "export 'A=hush-env'", "export 'KEYS=/mrstream/job/files/KEYS'"} {
		if !strings.Contains(f.secretText(), want) {
			t.Errorf("the Secret lacks %s", want)
		}
	}
	owner := at(f.objects["Job/"+phaseName], "metadata")["uid"]
	for key, manifest := range f.objects {
		content, _ := json.Marshal(manifest)
		if strings.Contains(fmt.Sprint(string(content), f.calls), "hush") {
			t.Errorf("a secret is in %s, or in %q", content, f.calls)
		}
		if key != "Job/"+phaseName && !strings.Contains(fmt.Sprint(at(manifest, "metadata")["ownerReferences"]), fmt.Sprint("uid:", owner, "]")) {
			t.Errorf("%s would not expire", key)
		}
	}
}

func TestAPodWithARoleGetsNoKeys(t *testing.T) {
	f := newFake(t, Options{})
	f.injected = "ROLE"
	f.submit(1)
	if text := f.secretText(); strings.Contains(text, "KEYS") || !strings.Contains(text, "REGION=north") {
		t.Errorf("the Secret holds %s", text)
	}
}

func TestALongPhaseOutlivesItsLeaseAndKeys(t *testing.T) {
	f := newFake(t, Options{})
	ids := f.submit(1)
	f.setPod(inState("Running", "running: {}"))
	const step = 30 * time.Second
	for age := step; age < 3*time.Hour; age += step {
		f.clock, f.key = f.clock.Add(step), fmt.Sprint("hush-", int(age/(40*time.Minute)))
		f.poll(ids)
		var seconds float64
		_, _ = fmt.Sscan(fmt.Sprint(at(f.objects["Job/"+phaseName], "spec")["activeDeadlineSeconds"]), &seconds)
		if left := time.Duration(seconds)*time.Second - age; left < lease-renewal || left > lease {
			t.Fatalf("after %v the phase has %v left", age, left)
		}
		if !strings.Contains(f.secretText(), "key:"+f.key) {
			t.Fatalf("after %v the Secret has old keys", age)
		}
	}
	if n := strings.Count(fmt.Sprint(f.calls), "<Secret"); n != 6 {
		t.Errorf("the Secret was written %d times for 6 keys", n)
	}
}

func TestAPollIsTwoCallsAndRemovesSpentJobs(t *testing.T) {
	f := newFake(t, Options{})
	first, second := f.submit(jobSize), f.submit(jobSize)
	f.calls = nil
	f.poll(slices.Concat(first, second))
	if len(f.calls) != 2 || !strings.Contains(f.calls[1], "status.phase!=Succeeded") {
		t.Errorf("calls: %q", f.calls)
	}
	f.poll(second[:1])
	if f.objects["Job/"+phaseName+"-1"] != nil || len(f.objects) != 3 {
		t.Errorf("%d objects are left", len(f.objects))
	}
}

func TestAnExpiredPhaseStartsAgain(t *testing.T) {
	f := newFake(t, Options{})
	ids := f.submit(1)
	clear(f.objects)
	if got := f.poll(ids)[0]; got.State != batch.Lost {
		t.Errorf("got %+v", got)
	}
	if f.submit(1); len(f.objects) != 3 {
		t.Errorf("there are %d objects", len(f.objects))
	}
}

func TestRefusals(t *testing.T) {
	const quota = `Error from server (Forbidden): exceeded quota: q, requested: requests.cpu=2, used: requests.cpu=%d, limited: requests.cpu=1`
	for _, c := range []struct{ call, words, want string }{
		{"<Job", "The connection to the server was refused", "unreachable"},
		{"<Secret", `Error from server (Forbidden): User "u" cannot create resource "secrets"`, "unreachable"},
		{"<Pod", `Error from server (InternalError): failed calling webhook`, "unreachable"},
		{"<Job", fmt.Sprintf(quota, 1), "^quota$"},
		{"<Pod", fmt.Sprintf(quota, 0), "no room in its quota q, .*lower --task-cpus"},
		{"<Pod", `Error from server: admission webhook "w" denied the request: no`, "rejected by Kubernetes: .*denied the request: no"},
	} {
		f := newFake(t, Options{})
		f.failures[c.call] = c.words
		_, err := f.trySubmit(1)
		if _, ok := errors.AsType[batch.UnreachableError](err); ok {
			err = errors.New("unreachable")
		} else if _, ok := errors.AsType[batch.QuotaError](err); ok && len(f.warnings) == 1 {
			err = errors.New("quota")
		}
		expectError(t, err, c.want+"$|"+c.want+".")
		clear(f.failures)
		if f.submit(1); len(f.objects) != 3 {
			t.Errorf("after %s, there are %d objects", c.words, len(f.objects))
		}
	}
}

func TestCancelMakesUpForAnEarlierOne(t *testing.T) {
	f := newFake(t, Options{Namespace: "team"})
	f.submit(1)
	f.failures["^delete"] = "Error from server (Forbidden): not now"
	expectError(t, f.Cancel(t.Context(), phaseName), "not now.*kubectl delete jobs --selector=mrstream/phase="+phaseName+" --namespace=team$")
	clear(f.failures)
	must(t, f.Cancel(t.Context(), "mrstream-reduce1-y"))
	if len(f.objects) != 0 {
		t.Errorf("left: %v", f.objects)
	}
}

func TestKubectlsChatterIsDropped(t *testing.T) {
	path := writeFile(t, "#!/bin/sh\nprintf 'E0102 03:04 retrying\\nWarning: old\\nerror: one\\ntwo\\n' >&2; exit 1")
	must(t, os.Rename(path, filepath.Join(filepath.Dir(path), "kubectl")))
	t.Setenv("PATH", filepath.Dir(path))
	_, err := runKubectl(t.Context(), nil, "get")
	expectError(t, err, "^error: one; two$")
}

func TestProgramsThatPodsCannotRun(t *testing.T) {
	_, err := findProgram("", "darwin")
	expectError(t, err, "this mrstream is for darwin; .*--linux-binary")
	_, err = findProgram(writeFile(t, "text"), "darwin")
	expectError(t, err, "is not the mrstream program")
}
