// Package kubernetes is a [batch.Cluster] made of calls to the user's kubectl. An array is an
// Indexed Job, and an element is one pod.
//
// Each phase also has a Secret, and an owner: a Job without pods, whose deadline is put off while
// the submitter lives. When the owner expires, Kubernetes removes all the rest.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/batch"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/text"
)

// The owner's deadline is put off to a lease from now, every renewal. The lease is longer than
// package batch waits for a cluster that does not answer.
const lease, renewal = time.Hour, 5 * time.Minute

type cluster struct {
	Options
	config  executor.Config
	kubectl client
	now     func() time.Time
	// admitted is set once the server has accepted a pod, and podVariables names what that had.
	admitted     bool
	podVariables []string
	// pulled is set once a task's container has started, and downloaded once one has run mrstream.
	pulled, downloaded bool
	phase              *phase
	// unremoved names the phases that Cancel has failed to remove.
	unremoved []string
}

// A phase is the objects that share a name.
type phase struct {
	name string
	// ownerUID is empty while there is no owner.
	ownerUID         string
	created, renewed time.Time

	// The secret was prepared from env and exports.
	secret                  secret
	env                     []string
	exports                 []store.Environment
	prepared                time.Time
	secretTried, secretSent bool

	submits  int
	elements map[string]*element
	// succeeded counts the pods that had, when the phase last showed progress.
	succeeded  int
	progressed time.Time
	quotaNoted bool
}

func newCluster(options Options, config executor.Config, run runner) *cluster {
	// The wall clock, since the cluster's goes on while this machine sleeps.
	now := func() time.Time { return time.Now().Round(0) }
	return &cluster{Options: options, config: config, kubectl: client{run: run, namespace: options.Namespace}, now: now}
}

func (c *cluster) Submit(ctx context.Context, array batch.Array) (ids []string, err error) {
	if c.phase == nil || c.phase.name != array.Name {
		c.phase = &phase{name: array.Name, env: array.Env, elements: map[string]*element{}}
	}
	p := c.phase
	p.submits++
	name := fmt.Sprint(p.name, "-", p.submits)
	if err := c.createJob(ctx, name, p, array); err != nil {
		return nil, c.refusal(err, p)
	}
	if len(p.elements) == 0 {
		p.progressed = c.now()
	}
	for i := range array.Size {
		ids = append(ids, fmt.Sprint(name, "-", i))
		p.elements[ids[i]] = &element{job: name, index: i}
	}
	return ids, nil
}

// createJob first makes whatever the phase still lacks.
func (c *cluster) createJob(ctx context.Context, name string, p *phase, array batch.Array) error {
	if !c.admitted {
		if err := c.tryPod(ctx, p, array); err != nil {
			return err
		}
	}
	if err := c.program.upload(c.config.Store.With(ctx), c.config.Dir); err != nil {
		return fmt.Errorf("cannot upload mrstream for the pods: %w", err)
	}
	if err := c.prepareSecret(ctx, p); err != nil {
		return err
	}
	if err := c.keepOwner(ctx, p, array); err != nil {
		return err
	}
	if err := c.sendSecret(ctx, p); err != nil {
		return err
	}
	var created job
	if err := c.kubectl.create(ctx, c.jobManifest(name, p, array), &created); err != nil {
		return err
	}
	if created.Spec.BackoffLimitPerIndex == nil {
		return errors.New("this cluster's Jobs have no backoffLimitPerIndex; mrstream needs Kubernetes 1.29 or later")
	}
	return nil
}

// keepOwner creates the phase's owner, or renews it.
func (c *cluster) keepOwner(ctx context.Context, p *phase, array batch.Array) error {
	if p.ownerUID != "" {
		return c.renew(ctx, p)
	}
	var owner job
	err := c.kubectl.create(ctx, c.ownerManifest(p, array), &owner)
	if batch.Said(err, alreadyExists) { // The answer to an earlier try was lost.
		err = c.kubectl.call(ctx, nil, &owner, "get", "job", p.name)
	} else {
		p.created, p.renewed = c.now(), c.now()
	}
	p.ownerUID, p.secretSent = owner.Metadata.UID, false
	return err
}

func (c *cluster) renew(ctx context.Context, p *phase) error {
	now := c.now()
	if now.Sub(p.renewed) < renewal {
		return nil
	}
	patch := fmt.Sprintf(`--patch={"spec": {"activeDeadlineSeconds": %.0f}}`, (now.Sub(p.created) + lease).Seconds())
	err := c.kubectl.call(ctx, nil, nil, "patch", "job", p.name, "--type=merge", patch)
	switch {
	case err == nil:
		p.renewed = now
	case batch.Said(err, notFound):
		p.ownerUID = ""
		return batch.Complaint("the Job " + p.name + " has expired, or was deleted") // The next try makes another.
	}
	return err
}

// refusal says what it means that a Job could not be created.
func (c *cluster) refusal(err error, p *phase) error {
	_, complained := errors.AsType[batch.Complaint](err)
	switch {
	case !complained:
		return err
	case neverFits(err):
		return fmt.Errorf("%s; lower --task-cpus, --task-memory or --memory, or have the quota raised", quotaWords(err.Error()))
	case batch.Said(err, overQuota):
		if len(p.elements) == 0 && !p.quotaNoted {
			p.quotaNoted = true
			c.config.Warn("waiting for Kubernetes: " + quotaWords(err.Error()))
		}
		return batch.QuotaError{Err: err}
	case mayPass(err):
		return batch.UnreachableError{Err: err}
	case batch.Said(err, noNamespace):
		return fmt.Errorf("the job was rejected by Kubernetes: %w; choose another with --namespace", err)
	case c.Template != "":
		return fmt.Errorf("the job was rejected by Kubernetes: %w; check the flags and the pod template %s", err, c.Template)
	}
	return fmt.Errorf("the job was rejected by Kubernetes: %w; check the flags, and give --pod-template what else the cluster requires", err)
}

// removalPatience bounds the wait for a server that does not answer, and for pods to stop.
const removalPatience = 15 * time.Second

// Cancel removes a phase's objects, and any that it has failed to remove before.
func (c *cluster) Cancel(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, removalPatience)
	defer cancel()
	c.downloaded = c.downloaded || c.phase != nil
	c.unremoved = append(c.unremoved, name)
	selector := fmt.Sprintf("--selector=%s in (%s)", phaseLabel, strings.Join(c.unremoved, ","))
	remove := func() error {
		if err := c.kubectl.delete(ctx, "jobs", selector); err != nil {
			return err
		}
		return c.kubectl.delete(ctx, append([]string{"secret"}, c.unremoved...)...)
	}
	first := remove()
	for err := first; err != nil; err = remove() {
		if !mayPass(err) || !batch.Sleep(ctx, time.Second) {
			words := slices.Concat([]string{"kubectl", "delete", "jobs", "--selector=" + phaseLabel + "=" + name}, c.kubectl.where())
			for i, word := range words {
				words[i] = text.ShellWord(word)
			}
			return fmt.Errorf("could not remove the Kubernetes Jobs (%w); they expire within an hour, or try: %s", first, strings.Join(words, " "))
		}
	}
	c.unremoved = nil
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		pods, err := list[struct{}](ctx, c.kubectl, "pods", selector, "--field-selector=status.phase!=Succeeded,status.phase!=Failed")
		if err != nil || len(pods) == 0 || !batch.Sleep(ctx, pause) {
			return nil
		}
	}
}
