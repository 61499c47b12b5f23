package kubernetes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

// A runner runs kubectl, and returns what it prints.
type runner func(ctx context.Context, stdin []byte, args ...string) ([]byte, error)

const commandTimeout = 2 * time.Minute

// chatter matches kubectl's log and its warnings, and what it says of a manifest's file.
var chatter = regexp.MustCompile(`(?m)^([IWE]\d{4} |Warning: ).*\n|error when creating "STDIN": `)

func runKubectl(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	return batch.Command{Program: "kubectl", Args: args, Stdin: bytes.NewReader(stdin), Timeout: commandTimeout, Chatter: chatter}.Output(ctx)
}

// kubectl has one exit status for every fault, so these go by its words.
var (
	overQuota     = regexp.MustCompile(`exceeded quota: `)
	alreadyExists = regexp.MustCompile(`\(AlreadyExists\)`)
	noNamespace   = regexp.MustCompile(`namespaces "[^"]*" not found`)
	notFound      = regexp.MustCompile(`\(NotFound\)`)
	rejected      = regexp.MustCompile(`\((Forbidden|Invalid|BadRequest|NotFound|RequestEntityTooLarge)\)|is invalid|denied (the )?request`)
	// A server that has just started denies what it has not yet read the roles for.
	starting = regexp.MustCompile(`cannot \w+ resource|not yet ready|status unknown for quota`)
)

// mayPass reports whether a call is worth repeating, given that its permission has been checked.
func mayPass(err error) bool {
	_, complained := errors.AsType[batch.Complaint](err)
	return complained && (!batch.Said(err, rejected) || batch.Said(err, starting))
}

// A client calls kubectl for one context and namespace. It uses kubectl's own where they are empty.
type client struct {
	run                runner
	context, namespace string
}

// where returns the arguments that choose the context and namespace.
func (c client) where() (args []string) {
	if c.context != "" {
		args = append(args, "--context="+c.context)
	}
	if c.namespace != "" {
		args = append(args, "--namespace="+c.namespace)
	}
	return args
}

// call sends input, unless it is nil, and decodes the answer into output, unless that is.
func (c client) call(ctx context.Context, input, output any, args ...string) (err error) {
	var stdin []byte
	if input != nil {
		if stdin, err = json.Marshal(input); err != nil {
			return err
		}
		args = append(args, "--filename=-")
	}
	if output != nil {
		args = append(args, "--output=json")
	}
	answer, err := c.run(ctx, stdin, slices.Concat(args, c.where())...)
	if err != nil || output == nil {
		return err
	}
	if err := json.Unmarshal(answer, output); err != nil {
		return fmt.Errorf("cannot read what kubectl %s printed: %w", args[0], err)
	}
	return nil
}

// create leaves out the validation, for which kubectl fetches the server's schema.
func (c client) create(ctx context.Context, manifest object, output any) error {
	return c.call(ctx, manifest, output, "create", "--validate=false")
}

func (c client) delete(ctx context.Context, what ...string) error {
	return c.call(ctx, nil, nil, slices.Concat([]string{"delete"}, what, []string{"--ignore-not-found", "--wait=false"})...)
}

func list[T any](ctx context.Context, c client, resource string, selectors ...string) ([]T, error) {
	var answer struct{ Items []T }
	err := c.call(ctx, nil, &answer, append([]string{"get", resource}, selectors...)...)
	return answer.Items, err
}
