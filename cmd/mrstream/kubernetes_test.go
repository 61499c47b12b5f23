package main

import (
	"debug/elf"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestKubernetesRunsTheDocumentedCommand(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	for day := range 3 {
		f.bucket.Put(fmt.Sprint("logs/2026/", day), slurmLines(1000+day))
	}
	f.write("parse.py", "import sys\nfor line in sys.stdin:\n    print(*line.split(), sep='\\t')\n")
	job := []string{"run", "@/logs/2026", "-m", "python3 parse.py", "-r", "@sum", "--reducers", "200"}
	f.ends(0, "", append(job, "-o", "local")...)
	// Without --jobs, a hundred pods would take their turns on the test's few processors.
	f.ends(0, "", append(job, "-o", "@/results/by-user", "--executor", "kubernetes", "--image", stockImage, "--tmp-dir", "@/scratch/mrstream", "--jobs=2")...)
	f.expectSame("results/by-user", "local")
	f.expectKeys("scratch/")
	f.expectTidy()
}

func TestKubernetesTakesProperties(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	f.write("in", slurmLines(50))
	job := []string{"-input", "in", "-mapper", "tr k K", "-numReduceTasks", "0", "-output"}
	f.ends(0, "", append(append([]string{"streaming"}, job...), "local")...)
	f.ends(0, "", append(append([]string{"streaming", "-D", "mrstream.executor=kubernetes", "-D", "mrstream.image=" + busyboxImage,
		"-D", "mrstream.tmp-dir=@/tmp", "-D", "mrstream.task-cpus=0.05", "-D", "mrstream.jobs=1"}, job...), "@/out")...)
	f.expectSame("out", "local")
}

func TestKubernetesKeepsTextAndSecrets(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	gate := f.newGate()
	const odd = "a b'\"$(HOME)$$`id`;\\n\n\xff"
	f.write("pod.yaml", "\ufeffkind: Pod\r\nmetadata: {labels: {team: search}}\r\nspec:\r\n  containers:\r\n    - env: [{name: OWN, value: template}]\r\n")
	f.write("look.sh", heldMapper+`; printf '%s\n' "$ODD" "$OWN,$CALLERS"; id -u; touch here /tmp/there; touch /usr/x 2>&1 | grep -c Read-only`)
	f.env = append(f.env, "CALLERS=leaked")
	args := onKubernetes("in", "-m", "sh look.sh", "--ship=held.py", "--env=ODD=s3cret"+odd, "--pod-template=pod.yaml")
	job := f.launch(strings.Split(strings.Replace(strings.Join(args, "\x00"), "@/tmp", "@/t $(HOME) $$ 'é+%41", 1), "\x00")...)
	f.poll("the mapper", func() bool { return gate.waiting() == 1 })
	visible := f.kubectl("get", "jobs,pods,events", "-ojson") + f.kubectl("logs", "--selector=team=search")
	gate.open()
	f.expect(job, 0, "")
	if got, want := fmt.Sprint(job.Stdout), "a\ns3cret"+odd+"\ntemplate,\n65534\n1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, secret := range []string{"s3cret", os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), "X-Amz-Signature"} {
		if strings.Contains(visible+job.stderr.String(), secret) {
			t.Errorf("%s can be seen", secret)
		}
	}
}

// addImage makes an image of BusyBox's applets and this machine's programs. BusyBox's shell would
// find all applets, so the shell is dash, if that is the first program.
func (f kubeFolder) addImage(applets string, programs ...string) string {
	const script = `mkdir -p "$1/bin" "$1/usr/bin" && cd "$1" && cp /bin/busybox bin
for applet in $2; do ln -s busybox "bin/$applet"; done
if [[ ${3:-} == /bin/dash ]]; then ln -s /usr/bin/dash bin/sh; fi
for program in "${@:3}"; do
	cp "$program" usr/bin
	ldd "$program" 2>/dev/null | grep -oP '\s\K/\S+(?= \()' | xargs -r cp --dereference --parents -t .
done`
	f.admin("", "bash", append([]string{"-c", script, "bash", f.path("image"), applets}, programs...)...)
	name := "localhost/" + f.namespace + ":1"
	f.admin("", "k8s-cluster", "--image", name, f.path("image"))
	return name
}

func TestKubernetesGetsItsProgramIntoAnImage(t *testing.T) {
	t.Parallel()
	own, _ := exec.LookPath("mrstream")
	const basics = "cat chmod sleep sha256sum"
	for name, c := range map[string]struct {
		applets  string
		programs []string
		says     string
	}{
		"curl":     {applets: basics, programs: []string{"/bin/dash", "/usr/bin/curl"}},
		"wget":     {applets: basics, programs: []string{"/bin/dash", "/usr/bin/wget"}},
		"its own":  {applets: basics, programs: []string{"/bin/dash", own}},
		"no means": {applets: basics, programs: []string{"/bin/dash"}, says: "has no python3, curl or wget"},
		"no shell": {applets: "cat", says: "has no /bin/sh"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newKubeFolder(t)
			t.Parallel()
			args := onKubernetes("in", "-m", "cat", "--image="+f.addImage(c.applets, c.programs...))
			if c.says != "" {
				f.ends(1, c.says, args...)
			} else if got := f.ends(0, "", args...); got != "a\n" {
				t.Errorf("got %q", got)
			}
			f.expectTidy()
		})
	}
}

// The pod is admitted, and then cannot start: the test cluster has only the host's network, which the level forbids.
func TestKubernetesPodsAreRestricted(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	f.kubectl("label", "namespace", f.namespace, "network=none", "pod-security.kubernetes.io/enforce=restricted")
	job := f.watched("in", "-m", "cat")
	f.awaitLine(`waiting for Kubernetes: a pod cannot start: Failed to create pod sandbox`)
	f.interrupt(job)
	f.write("root.yaml", "spec: {securityContext: {runAsUser: 0}}")
	f.ends(1, `violates PodSecurity "restricted`, onKubernetes("in", "-m", "cat", "--pod-template=root.yaml")...)
	f.expectTidy()
}

// The policy stands in for the webhook of EKS Pod Identity, and the server for its agent.
func TestKubernetesUsesAServiceAccountsRole(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	var asked atomic.Bool
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Store(true)
		fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": %q}`, os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"))
	}))
	defer agent.Close()
	f.apply(fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: with-role}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  matchConditions: [{name: role, expression: "request.namespace == '%[1]s' && object.spec.serviceAccountName == 'with-role'"}]
  reinvocationPolicy: Never
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >
          Object{spec: Object.spec{containers: [Object.spec.containers{name: 'task',
            env: [Object.spec.containers.env{name: 'AWS_CONTAINER_CREDENTIALS_FULL_URI', value: '%[2]s'}]}]}}
---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s}}`,
		f.namespace, agent.URL))
	f.poll("the policy", func() bool {
		return strings.Contains(f.kubectl("run", "task", "--image=x", "--dry-run=server", "-ojson", `--overrides={"spec": {"serviceAccountName": "with-role"}}`), agent.URL)
	})
	gate := f.newGate()
	job := f.launch(onKubernetes("in", "-m", heldMapper, "--service-account=with-role")...)
	f.poll("the mapper", func() bool { return gate.waiting() == 1 })
	sent := f.kubectl("get", "secrets", `-ogo-template={{range .items}}{{range .data}}{{base64decode .}}{{end}}{{end}}`)
	gate.open()
	f.expect(job, 0, "")
	if !asked.Load() || !strings.Contains(sent, "AWS_REGION") || strings.Contains(sent, os.Getenv("AWS_SECRET_ACCESS_KEY")) {
		t.Errorf("the role was asked for: %v; the Secret held:\n%s", asked.Load(), sent)
	}
}

// The first keys expire soon enough for every poll to ask for others.
func TestKubernetesRenewsKeysForARunningTask(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	issue := func(lasting time.Duration) string {
		expiry := time.Now().Add(lasting).UTC().Format(time.RFC3339)
		f.write("keys.new", fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`,
			os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), expiry))
		f.must(os.Rename(f.path("keys.new"), f.path("keys")))
		return expiry
	}
	issue(9 * time.Minute)
	f.write("profile", "[default]\ncredential_process = cat "+f.path("keys")+"\n")
	f.env = append(f.env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_CONFIG_FILE="+f.path("profile"))
	gate := f.newGate()
	job := f.launch(onKubernetes("in", "-m", heldMapper+`; cat "$MRSTREAM_AWS_KEYS"`)...)
	f.poll("the mapper", func() bool { return gate.waiting() == 1 })
	expiry, pod := issue(time.Hour), f.runningPods()[0].Metadata.Name
	f.poll("the new keys", func() bool {
		f.kubectl("annotate", "pod", pod, "--overwrite", fmt.Sprint("now=", time.Now().UnixNano())) // Saves the kubelet's minute.
		return strings.Contains(f.kubectl("exec", pod, "--", "cat", "/mrstream/job/files/MRSTREAM_AWS_KEYS"), expiry)
	})
	gate.open()
	f.expect(job, 0, "")
	if got := fmt.Sprint(job.Stdout); !strings.Contains(got, expiry) {
		t.Errorf("the task had %s", got)
	}
}

func TestKubernetesPinsPodsToTheBinarysArchitecture(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	own, _ := exec.LookPath("mrstream")
	program, err := os.ReadFile(own)
	f.must(err)
	const machine = 18 // The field's place in an ELF header.
	program[machine] ^= byte(elf.EM_X86_64 ^ elf.EM_AARCH64)
	f.write("other", string(program))
	job := f.watched("in", "-m", "cat", "--linux-binary=other")
	f.awaitLine(`waiting for Kubernetes: no node can take a pod yet: .*Pods ask for a\w+64 nodes; for others, give --linux-binary`)
	f.interrupt(job)
}
