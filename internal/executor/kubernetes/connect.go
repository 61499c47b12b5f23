package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

const (
	// defaultThrottle keeps a large job from flooding a shared cluster, or having it buy nodes.
	defaultThrottle = 100
	// jobSize bounds the finished pods that the API server holds, which go only with their Job.
	jobSize = 2000
)

// Limits is the first contact with the cluster.
func (c *cluster) Limits(ctx context.Context) (batch.Limits, error) {
	c.pinContext(ctx)
	if err := c.checkPermissions(ctx); err != nil {
		return batch.Limits{}, err
	}
	throttle := cmp.Or(c.Throttle, defaultThrottle)
	size := max(jobSize, throttle)
	return batch.Limits{ArraySize: size, Queued: 2 * size, Slots: throttle, Throttle: throttle, Lingers: true}, c.checkArchitecture(ctx)
}

// pinContext keeps the job where it began, though the user may switch kubectl to another cluster meanwhile.
func (c *cluster) pinContext(ctx context.Context) {
	var config struct {
		Contexts []struct {
			Name    string
			Context struct{ Namespace string }
		}
	}
	// Inside a pod, kubectl needs no context.
	if c.kubectl.call(ctx, nil, &config, "config", "view", "--minify") == nil && len(config.Contexts) == 1 {
		c.kubectl.context = config.Contexts[0].Name
		c.kubectl.namespace = cmp.Or(c.kubectl.namespace, config.Contexts[0].Context.Namespace, "default")
	}
}

// A permission is a verb on a resource.
type permission struct {
	Verb     string `json:"verb"`
	Group    string `json:"group"`
	Resource string `json:"resource"`
}

// permissions are those of the Role in docs/kubernetes.md.
var permissions = []permission{
	{"create", "batch", "jobs"}, {"get", "batch", "jobs"}, {"list", "batch", "jobs"}, {"patch", "batch", "jobs"}, {"delete", "batch", "jobs"},
	{"create", "", "pods"}, {"list", "", "pods"}, {"create", "", "secrets"}, {"delete", "", "secrets"}, {"list", "", "events"},
}

// checkPermissions names all that are missing, before anything is made that could not be removed.
func (c *cluster) checkPermissions(ctx context.Context) error {
	if c.kubectl.namespace == "" {
		var probe struct{ Metadata struct{ Namespace string } }
		if err := c.kubectl.call(ctx, object{"apiVersion": "v1", "kind": "Pod"}, &probe, "create", "--validate=false", "--dry-run=client"); err != nil {
			return fmt.Errorf("cannot reach Kubernetes: %w; see that kubectl get jobs works", err)
		}
		c.kubectl.namespace = probe.Metadata.Namespace
	}
	var reviews []any
	for _, p := range permissions {
		reviews = append(reviews, object{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": object{
			"resourceAttributes": object{"verb": p.Verb, "group": p.Group, "resource": p.Resource, "namespace": c.kubectl.namespace},
		}})
	}
	input, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": reviews})
	if err != nil {
		return err
	}
	// The answers come one after another, not as a list.
	output, err := c.kubectl.run(ctx, input, append([]string{"create", "--validate=false", "--filename=-", "--output=json"}, c.kubectl.where()...)...)
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "; ")
		return fmt.Errorf("cannot reach Kubernetes: %s; see that kubectl get jobs works", first)
	}
	var missing []string
	for answers := json.NewDecoder(bytes.NewReader(output)); ; {
		var review struct {
			Spec   struct{ ResourceAttributes permission }
			Status struct{ Allowed bool }
		}
		if err := answers.Decode(&review); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("cannot read what kubectl create printed: %w", err)
		}
		if asked := review.Spec.ResourceAttributes; !review.Status.Allowed {
			missing = append(missing, asked.Verb+" "+asked.Resource)
		}
	}
	if missing != nil {
		return fmt.Errorf("you may not %s in the Kubernetes namespace %s; choose another with --namespace, or ask for the Role in docs/kubernetes.md",
			strings.Join(missing, ", "), c.kubectl.namespace)
	}
	return nil
}

// checkArchitecture fails if the nodes can be listed, and none can run the program. A user who has
// chosen the architecture may know of nodes that an autoscaler will start.
func (c *cluster) checkArchitecture(ctx context.Context) error {
	if c.Binary != "" || c.template.architecture() != "" {
		return nil
	}
	// Most of a node's JSON is its list of images.
	output, _ := c.kubectl.run(ctx, nil, append([]string{"get", "nodes", `--output=jsonpath={.items[*].metadata.labels.kubernetes\.io/arch}`}, c.kubectl.where()...)...)
	found := strings.Fields(string(output))
	if len(found) > 0 && !slices.Contains(found, c.program.architecture) {
		return fmt.Errorf("the cluster's nodes are %s, and %s", found[0], c.program.mismatch())
	}
	return nil
}

// quotaPause is the time between two tries of a pod that a quota has no room for.
const quotaPause = 5 * time.Second

// tryPod has the server admit a pod without starting it. That shows at once what a Job would only
// keep retrying, and which variables admission adds, as it does for a service account's cloud role.
func (c *cluster) tryPod(ctx context.Context, p *phase, array batch.Array) error {
	manifest := merge(c.podTemplate(p, array), object{
		"apiVersion": "v1", "kind": "Pod", "metadata": c.metadata(p.name, &phase{name: p.name, ownerUID: "dry-run"}),
	})
	defer c.config.Status("")
	for noted := false; ; noted = true {
		var admitted pod
		err := c.kubectl.call(ctx, manifest, &admitted, "create", "--dry-run=server", "--validate=strict")
		if err == nil {
			c.admitted, c.podVariables = true, variablesOf(admitted)
			return nil
		}
		if !batch.Said(err, overQuota) || neverFits(err) {
			return err
		}
		message := "waiting for Kubernetes: " + quotaWords(err.Error())
		c.config.Status(message)
		if !noted {
			c.config.Warn(message)
		}
		if !batch.Sleep(ctx, quotaPause) {
			return context.Cause(ctx)
		}
	}
}

func variablesOf(p pod) (names []string) {
	for _, container := range p.Spec.Containers {
		for _, variable := range container.Env {
			if container.Name == containerName {
				names = append(names, variable.Name)
			}
		}
	}
	return names
}

var nothingUsed = regexp.MustCompile(`used: ([^=,]+=0,)+ limited: `)

// neverFits reports whether a quota that nothing else uses is too small.
func neverFits(err error) bool { return batch.Said(err, nothingUsed) }

// quotaWords returns a message from where it names the quota.
func quotaWords(message string) string {
	if where := overQuota.FindStringIndex(message); where != nil {
		return "the namespace has no room in its quota " + message[where[1]:]
	}
	return message
}
