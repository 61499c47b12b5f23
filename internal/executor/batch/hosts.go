package batch

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
)

// A NodeLister is a Cluster that can say which machines it has. Only then are tasks sent to their data.
type NodeLister interface {
	// Nodes returns the nodes that can take work, each with the other names and the addresses of its machine.
	Nodes(ctx context.Context) (map[string][]string, error)
}

// A hostMap tells which of a cluster's nodes a store's host is.
type hostMap struct {
	aliases map[string][]string
	known   map[string]string
}

// hosts asks the cluster once, and only when some input has hosts.
func (p *phase) hosts() *hostMap {
	if p.hostMap != nil {
		return p.hostMap
	}
	p.hostMap = &hostMap{known: map[string]string{}}
	if lister, ok := p.cluster.(NodeLister); ok {
		var err error
		p.hostMap.aliases, err = lister.Nodes(p.ctx)
		if err != nil && p.ctx.Err() == nil {
			p.Note(fmt.Sprintf("tasks are not sent to the nodes that hold their input, since %s does not list its nodes: %v", p.system, err))
		}
	}
	return p.hostMap
}

// nodeOf returns "" for a host that is no node, or could be one of several.
func (m *hostMap) nodeOf(host string) string {
	if node, ok := m.known[host]; ok {
		return node
	}
	isHost := func(name string) bool { return store.SameHost(name, host) }
	var matches []string
	for node, aliases := range m.aliases {
		if isHost(node) || slices.ContainsFunc(aliases, isHost) {
			matches = append(matches, node)
		}
	}
	m.known[host] = ""
	if len(matches) == 1 {
		m.known[host] = matches[0]
	}
	return m.known[host]
}

// heldBytes returns how much of a task's input each host has.
func heldBytes(spec task.Spec) map[string]int64 {
	held := map[string]int64{}
	for _, split := range spec.Splits {
		for _, host := range split.Hosts {
			held[host] += split.Length
		}
	}
	return held
}

// holders returns the nodes that hold the most of a task's input.
func (p *phase) holders(spec task.Spec) []string {
	byNode, most := map[string]int64{}, int64(0)
	for host, bytes := range heldBytes(spec) {
		if node := p.hosts().nodeOf(host); node != "" {
			byNode[node], most = max(byNode[node], bytes), max(most, bytes)
		}
	}
	maps.DeleteFunc(byNode, func(_ string, bytes int64) bool { return bytes < most })
	return slices.Sorted(maps.Keys(byNode))
}

// countLocality adds to a map task's totals whether it ran on a host of at least half its input.
func (p *phase) countLocality(spec task.Spec, record *commitRecord) {
	held := heldBytes(spec)
	if spec.Kind != task.Map || len(held) == 0 {
		return
	}
	var total int64
	for _, split := range spec.Splits {
		total += split.Length
	}
	record.Result.Totals.MapsWithHosts = 1
	for host, bytes := range held {
		if 2*bytes >= total && (store.SameHost(host, record.Node) || p.hosts().nodeOf(host) == record.Node) {
			record.Result.Totals.DataLocalMaps = 1
		}
	}
}
