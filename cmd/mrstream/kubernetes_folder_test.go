package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

// A kubeFolder runs jobs on the cluster of scripts/k8s-cluster. It has a namespace and a bucket
// of its own, and only the Role that the docs give.
type kubeFolder struct {
	s3Folder
	namespace string
}

const stockImage, busyboxImage = "localhost/stock:1", "localhost/busybox:1"

func newKubeFolder(t *testing.T) kubeFolder {
	cluster := os.Getenv("MRSTREAM_TEST_CLUSTER")
	if cluster == "" || !strings.HasPrefix(os.Getenv("KUBECONFIG"), cluster) {
		t.Skip("run under scripts/k8s-cluster")
	}
	f := kubeFolder{
		s3Folder{jobFolder: newJobFolder(t), bucket: s3test.NewBucket(t), proxy: s3test.NewProxy(t)}, "test-" + strings.ToLower(rand.Text()[:8]),
	}
	f.apply(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: user}}
---
%s
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: user},
 roleRef: {kind: Role, name: mrstream}, subjects: [{kind: ServiceAccount, name: user}]}`, f.namespace, f.documented("kind: Role")))
	f.write("kubeconfig", fmt.Sprintf(`current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: %s/server.crt}}]
users: [{name: user, user: {token: %s}}]
contexts: [{name: test, context: {cluster: test, user: user, namespace: %s}}]`, cluster, f.kubectl("create", "token", "user"), f.namespace))
	f.env = []string{"KUBECONFIG=" + f.path("kubeconfig")}
	f.poll("the default service account", func() bool { return strings.Contains(f.kubectl("get", "serviceaccounts", "-oname"), "default") })
	f.write("in", "a\n")
	return f
}

// documented returns the YAML example of docs/kubernetes.md that has those words.
func (f kubeFolder) documented(words string) string {
	page, err := os.ReadFile("../../docs/kubernetes.md")
	f.must(err)
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], words) {
			return block[1]
		}
	}
	f.Fatalf("no example has %q", words)
	return ""
}

// admin runs a command with all rights on the cluster.
func (f kubeFolder) admin(stdin, program string, args ...string) string {
	f.Helper()
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	out, err := command.Output()
	if err != nil {
		f.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (f kubeFolder) kubectl(args ...string) string {
	f.Helper()
	return f.admin("", "kubectl", append([]string{"--namespace=" + f.namespace}, args...)...)
}

func (f kubeFolder) apply(manifests string) {
	f.Helper()
	f.admin("---\n"+manifests, "kubectl", "apply", "--filename=-", "--namespace="+f.namespace)
}

// poll is await for a condition that costs a call of kubectl.
func (f kubeFolder) poll(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited in vain for %s", what)
		}
	}
}

// onKubernetes asks for small pods, since all tests share two nodes. Where args have a flag, that wins.
func onKubernetes(args ...string) []string {
	all := slices.Concat([]string{"run"}, args, []string{"--executor=kubernetes", "--tmp-dir=@/tmp"})
	for _, flag := range []string{"--image=" + stockImage, "--task-cpus=0.05", "--memory=128M", "--task-memory=128M"} {
		name, _, _ := strings.Cut(flag, "=")
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, name+"=") }) {
			all = append(all, flag)
		}
	}
	return all
}

// watched starts a job whose stderr goes to the file "stderr", so that it can be read meanwhile.
func (f kubeFolder) watched(args ...string) *startedJob {
	f.Helper()
	job := f.job(onKubernetes(args...)...)
	stderr, err := os.Create(f.path("stderr"))
	f.must(err)
	defer stderr.Close()
	job.Stderr = stderr
	f.must(job.Start())
	f.Cleanup(func() {
		if f.Failed() {
			f.Log(f.read("stderr"))
		}
	})
	return job
}

// awaitLine waits for a whole line, which a progress line is not: that is cut short.
func (f kubeFolder) awaitLine(pattern string) {
	f.Helper()
	line := regexp.MustCompile(`(?m)^mrstream: (note: |warning: )?` + pattern)
	f.poll(pattern, func() bool { return line.MatchString(f.read("stderr")) })
}

func (f kubeFolder) interrupt(job *startedJob) {
	f.must(job.Process.Signal(os.Interrupt))
	_ = job.Wait()
}

// heldMapper copies its input once the gate has opened.
const heldMapper = "python3 held.py"

// A gate is a server on which heldMapper waits.
type gate struct {
	waiting func() int
	open    func()
}

// newGate lets through the inputs that start with "free".
func (f kubeFolder) newGate() gate {
	var waiting atomic.Int64
	opened := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		waiting.Add(1)
		defer waiting.Add(-1)
		select {
		case <-opened:
		case <-r.Context().Done():
		}
	}))
	g := gate{func() int { return int(waiting.Load()) }, sync.OnceFunc(func() { close(opened) })}
	f.Cleanup(server.Close)
	f.Cleanup(g.open)
	f.write("held.py", fmt.Sprintf(`import sys, urllib.request
lines = sys.stdin.read()
if not lines.startswith("free"):
    urllib.request.urlopen(%q).read()
sys.stdout.write(lines)
`, server.URL))
	return g
}

type podInfo struct {
	Metadata struct{ Name string }
	Spec     struct{ NodeName string }
}

func (f kubeFolder) runningPods() []podInfo {
	var pods struct{ Items []podInfo }
	f.must(json.Unmarshal([]byte(f.kubectl("get", "pods", "--field-selector=status.phase=Running", "-ojson")), &pods))
	return pods.Items
}

func (f kubeFolder) leftovers() string { return f.kubectl("get", "jobs,pods,secrets", "-oname") }

// expectTidy allows the collector time for pods that have ended.
func (f kubeFolder) expectTidy() {
	f.Helper()
	if left := f.kubectl("get", "jobs,secrets", "-oname"); left != "" {
		f.Errorf("left behind:\n%s", left)
	}
	f.poll("the pods to go", func() bool { return f.leftovers() == "" })
}
