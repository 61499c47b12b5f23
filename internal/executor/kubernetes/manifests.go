package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

const (
	phaseLabel        = "mrstream/phase"
	architectureLabel = "kubernetes.io/arch"
	containerName     = "task"
	// The start script finds the program's folder beside the Secret's.
	secretFolder, programFolder, workFolder = "/mrstream/job", "/mrstream/program", "/mrstream/work"
	// scriptMemory is asked for beside a task's own budget, unless the user has said what scripts need.
	scriptMemory = 1 << 30
	nobody       = 65534
)

// metadata is that of any object of a phase.
func (c *cluster) metadata(name string, p *phase) object {
	labels := merge(c.template.labels, object{"app.kubernetes.io/managed-by": "mrstream", phaseLabel: p.name})
	all := object{"name": name, "labels": labels}
	if p.ownerUID != "" {
		all["ownerReferences"] = []any{object{"apiVersion": "batch/v1", "kind": "Job", "name": p.name, "uid": p.ownerUID}}
	}
	return all
}

// ownerManifest is a Job that starts no pod, and so fails exactly at its deadline. Kubernetes then
// removes it with all that it owns. A Job that has pods cannot fail while one is stuck on a dead node.
func (c *cluster) ownerManifest(p *phase, array batch.Array) object {
	return object{"apiVersion": "batch/v1", "kind": "Job", "metadata": c.metadata(p.name, p), "spec": object{
		"parallelism": 0, "completions": 1, "activeDeadlineSeconds": int(lease.Seconds()), "ttlSecondsAfterFinished": 0,
		"template": c.podTemplate(p, array),
	}}
}

// jobManifest gives each element one pod. What follows a pod's failure is for package batch to decide.
func (c *cluster) jobManifest(name string, p *phase, array batch.Array) object {
	return object{"apiVersion": "batch/v1", "kind": "Job", "metadata": c.metadata(name, p), "spec": object{
		"completionMode": "Indexed", "completions": array.Size, "parallelism": array.Throttle,
		"backoffLimitPerIndex": 0, "podReplacementPolicy": "TerminatingOrFailed", "template": c.podTemplate(p, array),
	}}
}

// podTemplate lays the user's template over the defaults, and the flags and what mrstream needs over that.
func (c *cluster) podTemplate(p *phase, array batch.Array) object {
	// The defaults pass the restricted Pod Security level.
	defaults := object{
		"securityContext":              object{"runAsNonRoot": true, "runAsUser": nobody, "runAsGroup": nobody, "seccompProfile": object{"type": "RuntimeDefault"}},
		"automountServiceAccountToken": false, "enableServiceLinks": false,
		// With a grace period, a pod on a dead node stays for as long as the node does. The task still gets a SIGTERM.
		"terminationGracePeriodSeconds": 0,
	}
	if at(c.template.spec, "securityContext")["runAsUser"] == 0 || at(c.template.container, "securityContext")["runAsUser"] == 0 {
		delete(at(defaults, "securityContext"), "runAsNonRoot")
	}
	volumes, mounts := c.volumes(p)
	needed := object{
		"restartPolicy": "Never", "containers": []any{c.container(array, mounts)}, "volumes": volumes,
		"nodeSelector": object{"kubernetes.io/os": "linux", architectureLabel: c.program.architecture},
	}
	if c.ServiceAccount != "" {
		needed["serviceAccountName"] = c.ServiceAccount
	}
	return object{
		"metadata": object{"labels": c.metadata("", p)["labels"], "annotations": merge(c.template.annotations)},
		"spec":     merge(defaults, c.template.spec, needed, c.placement(array)),
	}
}

// volumes adds the Secret and the writable folders to the template's, unless that mounts its own there.
func (c *cluster) volumes(p *phase) (volumes, mounts []any) {
	volumes, mounts = slices.Clone(listIn(c.template.spec, "volumes")), slices.Clone(listIn(c.template.container, "volumeMounts"))
	add := func(name, path string, source object) {
		taken := slices.ContainsFunc(mounts, func(mount any) bool {
			fields, _ := mount.(object)
			return fields["mountPath"] == path
		})
		if !taken {
			volumes = append(volumes, merge(source, object{"name": "mrstream-" + name}))
			mounts = append(mounts, object{"name": "mrstream-" + name, "mountPath": path})
		}
	}
	empty := object{"emptyDir": object{}}
	add("job", secretFolder, object{"secret": object{"secretName": p.name, "items": p.secret.items()}})
	add("program", programFolder, empty)
	add("work", workFolder, empty)
	add("tmp", "/tmp", empty)
	return volumes, mounts
}

func (c *cluster) container(array batch.Array, mounts []any) object {
	defaults := object{"securityContext": object{
		"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "capabilities": object{"drop": []any{"ALL"}},
	}}
	node := object{"name": "MRSTREAM_NODE", "valueFrom": object{"fieldRef": object{"fieldPath": "spec.nodeName"}}}
	needed := object{
		"name": containerName, "image": c.Image, "workingDir": workFolder, "volumeMounts": mounts, "resources": c.resources(array.Memory),
		"command": []any{"/bin/sh", secretFolder + "/start", literal(c.program.Build), c.program.digest, literal(array.Dir)},
		"env":     append(slices.Clone(listIn(c.template.container, "env")), node),
		// A failed pod's last lines then come with its status.
		"terminationMessagePolicy": "FallbackToLogsOnError",
	}
	return merge(defaults, c.template.container, needed)
}

// literal keeps Kubernetes from expanding $(NAME) in an argument.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// resources returns those that a flag gives, or that the template does not.
func (c *cluster) resources(budget int64) object {
	own := at(c.template.container, "resources")
	has := func(kind, resource string) bool { return at(own, kind)[resource] != nil }
	requests, limits := object{}, object{}
	if c.ScriptMemory > 0 || !has("requests", "memory") && !has("limits", "memory") {
		memory := fmt.Sprint((budget+cmp.Or(c.ScriptMemory, scriptMemory)+1<<20-1)>>20, "Mi")
		requests["memory"], limits["memory"] = memory, memory
	}
	if c.CPUs > 0 || !has("requests", "cpu") && !has("limits", "cpu") {
		requests["cpu"] = fmt.Sprintf("%.0fm", cmp.Or(c.CPUs, 1)*1000)
		if has("limits", "cpu") {
			limits["cpu"] = requests["cpu"]
		}
	}
	return object{"requests": requests, "limits": limits}
}
