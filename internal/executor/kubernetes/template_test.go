package kubernetes

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestTemplateMistakes(t *testing.T) {
	for content, want := range map[string]string{
		"# nothing\n":                                 "it is empty",
		"spec:\n\ttolerations: []":                    "line 2",
		"spec: {}\nspec: {}":                          `"spec" already defined`,
		"spec: {}\n---\nspec: {}":                     "more than one document",
		"- a":                                         "must be a pod",
		"kind: Deployment":                            "it is a Deployment",
		"tolerations: []":                             "no tolerations at the top",
		"spec: {containers: {image: a}}":              "spec.containers cannot hold a mapping",
		"metadata: {labels: {cost: 12}}":              "metadata.labels.* cannot hold a number",
		"spec: {nodeSelector: {1: a}}":                "key that is not text",
		"spec: {containers: [{name: a}, {name: b}]}":  "more than one container",
		"spec: {containers: [{command: [sleep, 1]}]}": "sets command",
	} {
		_, err := readTemplate(writeFile(t, content))
		expectError(t, err, want)
	}
}

func TestFlagsWinOverTheTemplateAndThatOverDefaults(t *testing.T) {
	const sized = "spec: {serviceAccountName: own, containers: [{name: main, resources: {limits: {cpu: 4, memory: 9Gi, nvidia.com/gpu: 1}}}]}"
	for name, c := range map[string]struct {
		template   string
		options    Options
		has, lacks []string
	}{
		"defaults": {template: "spec: {}", has: []string{
			`"limits":{"memory":"2048Mi"},"requests":{"cpu":"1000m","memory":"2048Mi"}`, `"runAsNonRoot":true`, `"kubernetes.io/arch":"amd64"`, `"s3://b/$$(HOME)"`,
		}},
		"template": {template: sized, has: []string{`"limits":{"cpu":4,"memory":"9Gi","nvidia.com/gpu":1},"requests":{}`, `"serviceAccountName":"own"`, `"name":"task"`}},
		"flags": {template: sized, options: Options{CPUs: 0.5, ScriptMemory: 3 << 30, ServiceAccount: "flag"},
			has: []string{`"limits":{"cpu":"500m","memory":"4096Mi","nvidia.com/gpu":1}`, `"serviceAccountName":"flag"`}},
		"null":        {template: "spec: {securityContext: {runAsUser: null}}", has: []string{"runAsNonRoot"}, lacks: []string{"runAsUser"}},
		"root":        {template: "spec: {securityContext: {runAsUser: 0}}", has: []string{`"runAsUser":0`}, lacks: []string{"runAsNonRoot"}},
		"own /tmp":    {template: "spec: {containers: [{volumeMounts: [{name: v, mountPath: /tmp}]}]}", has: []string{"mrstream-work"}, lacks: []string{"mrstream-tmp"}},
		"PodTemplate": {template: "\ufeff---\r\nkind: PodTemplate\r\ntemplate: {metadata: {labels: {a: b}}}\r\n---\r\n", has: []string{`"a":"b"`}},
		"a date":      {template: "metadata: {labels: {day: 2026-01-02}}", has: []string{`"day":"2026-01-02"`}},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			c.options.template, err = readTemplate(writeFile(t, c.template))
			must(t, err)
			f := newFake(t, c.options)
			f.submit(1)
			content, _ := json.Marshal(at(f.objects["Job/"+phaseName+"-1"], "spec", "template"))
			for _, want := range c.has {
				if !strings.Contains(string(content), want) {
					t.Errorf("no %s in %s", want, content)
				}
			}
			for _, unwanted := range c.lacks {
				if strings.Contains(string(content), unwanted) {
					t.Errorf("%s in %s", unwanted, content)
				}
			}
		})
	}
}
