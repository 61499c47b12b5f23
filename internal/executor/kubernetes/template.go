package kubernetes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/mrstream/mrstream/internal/executor/batch"
	"github.com/mrstream/mrstream/internal/store"
)

// An object is a manifest, or a part of one.
type object = map[string]any

// A template is what the user's file says of the pods. Any part may be nil.
type template struct{ labels, annotations, spec, container object }

// readTemplate takes a Pod, a PodTemplate, or just a pod's metadata and spec. It checks what
// mrstream must understand, and leaves the other fields to the API server.
func readTemplate(path string) (t template, _ error) {
	if path == "" {
		return t, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return t, store.Reason(err)
	}
	top, err := decodeYAML(content)
	if err != nil {
		return t, err
	}
	switch kind := top["kind"]; kind {
	case "PodTemplate":
		top, _ = top["template"].(object)
	case "Pod", nil:
	default:
		return t, fmt.Errorf("it is a %v; give a Pod, or only a pod's metadata and spec", kind)
	}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "status"}, key) {
			return t, fmt.Errorf("a pod has no %s at the top; put a pod's settings under spec, and its labels under metadata", key)
		}
	}
	var shape struct {
		Metadata struct{ Labels, Annotations map[string]string }
		Spec     struct {
			NodeSelector map[string]string
			Volumes      []struct{}
			Containers   []struct {
				Env, VolumeMounts []struct{}
				Resources         struct{ Requests, Limits object }
			}
		}
	}
	if err := checkShape(top, &shape); err != nil {
		return t, err
	}
	t = template{labels: at(top, "metadata", "labels"), annotations: at(top, "metadata", "annotations"), spec: at(top, "spec")}
	switch containers := listIn(t.spec, "containers"); {
	case len(containers) > 1:
		return t, errors.New("it has more than one container, and a pod must end with its task; move the others to initContainers, with restartPolicy: Always")
	case len(containers) == 1:
		t.container, _ = containers[0].(object)
	}
	for _, key := range []string{"command", "args", "workingDir"} {
		if t.container[key] != nil {
			return t, fmt.Errorf("its container sets %s, which mrstream does itself; remove that", key)
		}
	}
	return t, nil
}

func decodeYAML(content []byte) (top object, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var node yaml.Node
		var document any
		err := decoder.Decode(&node)
		if err == nil {
			keepDatesAsText(&node)
			err = node.Decode(&document)
		}
		fields, isMapping := document.(object)
		switch {
		case errors.Is(err, io.EOF) && top == nil:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, errors.New(batch.OneLine(err.Error()))
		case document == nil:
		case !isMapping:
			return nil, errors.New("it must be a pod in YAML or JSON, with metadata and spec")
		case top != nil:
			return nil, errors.New("it holds more than one document; keep only the pod")
		default:
			top = fields
		}
	}
}

// keepDatesAsText stops a label such as 2026-01-02 from gaining a time of day.
func keepDatesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepDatesAsText(child)
	}
}

// checkShape names a field whose value does not fit its type in shape.
func checkShape(top object, shape any) error {
	content, err := json.Marshal(top)
	if err != nil {
		return errors.New("it has a key that is not text, or a value that JSON cannot hold; put that in quotes")
	}
	err = json.Unmarshal(content, shape)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot hold %s; check its dashes, indentation and quotes", lowerFirsts(wrong.Field), foundWords[wrong.Value])
	}
	return err
}

var foundWords = map[string]string{"array": "a list", "object": "a mapping", "string": "text", "number": "a number", "bool": "true or false"}

// lowerFirsts turns a path of Go's field names into the manifest's.
func lowerFirsts(path string) string {
	letters := []byte(path)
	for i := range letters {
		if i == 0 || letters[i-1] == '.' {
			letters[i] |= 'a' - 'A'
		}
	}
	return string(letters)
}

func (t template) architecture() string {
	wanted, _ := at(t.spec, "nodeSelector")[architectureLabel].(string)
	return wanted
}

// at returns the object at a path, or nil.
func at(o object, path ...string) object {
	for _, key := range path {
		o, _ = o[key].(object)
	}
	return o
}

func listIn(o object, key string) []any {
	items, _ := o[key].([]any)
	return items
}

// merge lays objects over each other, at every depth, and changes none. A null removes a field.
func merge(layers ...object) object {
	merged := object{}
	for _, layer := range layers {
		for key, value := range layer {
			if inner, ok := value.(object); ok {
				value = merge(at(merged, key), inner)
			}
			merged[key] = value
			if value == nil {
				delete(merged, key)
			}
		}
	}
	return merged
}
