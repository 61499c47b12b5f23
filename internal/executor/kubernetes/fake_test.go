package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/batch"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

const phaseName = "mrstream-map1-x"

// A fake is a cluster with a stand-in for kubectl, a store that exports keys, and a clock.
type fake struct {
	*testing.T
	*cluster
	clock time.Time
	// objects are by "Kind/name". No controller runs, so a test sets pods, events and statuses itself.
	objects      map[string]object
	pods, events []any
	// calls has each command line, and failures kubectl's words for those that match a pattern.
	calls    []string
	failures map[string]string
	// injected is the variable that admission gives a pod, denied the missing verb, and nodes their architectures.
	injected, denied, nodes string
	key                     string
	warnings                []string
}

type exportingStore struct {
	store.Store
	fake *fake
}

func (s exportingStore) Export(context.Context) (store.Environment, error) {
	return store.Environment{
		Settings:       store.Bundle{Variables: map[string]string{"REGION": "north"}},
		Credentials:    store.Bundle{Files: map[string][]byte{"KEYS/key": []byte(s.fake.key)}},
		OwnCredentials: []string{"ROLE"},
	}, nil
}

func (s exportingStore) Presign(context.Context, string, time.Duration) (store.Download, error) {
	return store.Download{Address: "http://store/program?signed-by=" + s.fake.key}, nil
}

func newFake(t *testing.T, options Options) *fake {
	f := &fake{T: t, clock: time.Unix(1e9, 0), objects: map[string]object{}, failures: map[string]string{}, key: "hush-1"}
	options.Image, options.program = "some:1", program{Program: batch.Program{Path: writeFile(t, "program"), Build: "v1/abc"}, architecture: "amd64"}
	f.cluster = newCluster(options, executor.Config{
		Dir: t.TempDir(), Store: stores.Set{}.Wrap(func(s store.Store) store.Store { return exportingStore{s, f} }),
		Warn: func(text string) { f.warnings = append(f.warnings, text) }, Status: func(string) {},
	}, f.run)
	f.now = func() time.Time { return f.clock }
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o777))
	return path
}

func parse(t *testing.T, yaml string) object {
	t.Helper()
	parsed, err := decodeYAML([]byte(yaml))
	must(t, err)
	return parsed
}

func expectError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("error %v, want %s", err, pattern)
	}
}

func (f *fake) run(_ context.Context, stdin []byte, args ...string) ([]byte, error) {
	var input object
	_ = json.Unmarshal(stdin, &input) // Most calls have none.
	line := strings.Join(args, " ")
	if input != nil {
		line += fmt.Sprint(" <", input["kind"])
	}
	f.calls = append(f.calls, line)
	for pattern, words := range f.failures {
		if regexp.MustCompile(pattern).MatchString(line) {
			return nil, batch.Complaint(words)
		}
	}
	switch command := args[0] + " " + args[1]; {
	case command == "config view":
		return []byte(`{"contexts": [{"name": "work", "context": {"namespace": "team"}}]}`), nil
	case command == "get nodes":
		return []byte(f.nodes), nil
	case input["kind"] == "List":
		return f.review(input), nil
	case input["kind"] == "Pod":
		return json.Marshal(object{"spec": object{"containers": []any{object{"name": containerName, "env": []any{object{"name": f.injected}}}}}})
	case args[0] == "create":
		key := fmt.Sprint(input["kind"], "/", at(input, "metadata")["name"])
		if f.objects[key] != nil {
			return nil, batch.Complaint("Error from server (AlreadyExists)")
		}
		at(input, "metadata")["uid"], f.objects[key] = fmt.Sprint("uid-", len(f.calls)), input
		return json.Marshal(input)
	case command == "get job":
		return json.Marshal(f.objects["Job/"+args[2]])
	case command == "get jobs":
		jobs := maps.Clone(f.objects)
		delete(jobs, "Secret/"+phaseName)
		return json.Marshal(object{"items": slices.Collect(maps.Values(jobs))})
	case command == "get pods":
		return json.Marshal(object{"items": f.pods})
	case command == "get events":
		return json.Marshal(object{"items": f.events})
	case command == "patch job":
		f.change("Job/"+args[2], strings.TrimPrefix(args[4], "--patch="))
	case args[0] == "delete":
		maps.DeleteFunc(f.objects, func(key string, _ object) bool {
			kind, name, _ := strings.Cut(key, "/")
			return args[1] == "jobs" && kind == "Job" || strings.EqualFold(args[1], kind) && slices.Contains(args, name)
		})
	default:
		f.Fatalf("kubectl %s", line)
	}
	return nil, nil
}

func (f *fake) review(reviews object) (answers []byte) {
	for _, item := range listIn(reviews, "items") {
		review, _ := item.(object)
		review["status"] = object{"allowed": at(review, "spec", "resourceAttributes")["verb"] != f.denied}
		answer, _ := json.Marshal(review)
		answers = append(answers, answer...)
	}
	return answers
}

func (f *fake) change(key, patch string) { f.objects[key] = merge(f.objects[key], parse(f.T, patch)) }

func (f *fake) trySubmit(size int) ([]string, error) {
	return f.Submit(f.Context(), batch.Array{Name: phaseName, Dir: "s3://b/$(HOME)", Size: size, Throttle: 2, Memory: 1 << 30, Env: []string{"A=hush-env"}})
}

func (f *fake) submit(size int) []string {
	f.Helper()
	ids, err := f.trySubmit(size)
	must(f.T, err)
	return ids
}

func (f *fake) poll(ids []string) []batch.Status {
	f.Helper()
	statuses, err := f.Poll(f.Context(), phaseName, ids)
	must(f.T, err)
	return statuses
}

// setPod gives the first element a pod, on node n1 unless it says otherwise.
func (f *fake) setPod(yaml string) {
	f.pods = []any{merge(parse(f.T, `
metadata:
  name: `+phaseName+`-1-0-abcde
  labels: {batch.kubernetes.io/job-name: `+phaseName+`-1}
  annotations: {batch.kubernetes.io/job-completion-index: "0"}
spec: {nodeName: n1}`), parse(f.T, yaml))}
}

// secretText returns all that the Secret holds.
func (f *fake) secretText() string {
	var data map[string][]byte
	content, _ := json.Marshal(f.objects["Secret/"+phaseName]["data"])
	must(f.T, json.Unmarshal(content, &data))
	return fmt.Sprintf("%s", data)
}
