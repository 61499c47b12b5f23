package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// maxHosts bounds a spec's size, for a split of many blocks or with many replicas.
const maxHosts = 10

// Locate sets the Hosts of the splits whose store knows them. It asks once for each such file.
func Locate(files stores.Set, sources []Source) error {
	splitsOf := map[string][]*format.Split{}
	for _, source := range sources {
		for i, split := range source.Splits {
			if split.File.BlockSize > 0 && split.Length > 0 {
				splitsOf[split.File.Path] = append(splitsOf[split.File.Path], &source.Splits[i])
			}
		}
	}
	paths := slices.Sorted(maps.Keys(splitsOf))
	return sideBySide(files.Context(), len(paths), func(i int) error {
		locator, ok := store.As[store.Locator](files.For(paths[i]))
		if !ok {
			return nil
		}
		blocks, err := locator.Locate(files.Context(), paths[i])
		for _, split := range splitsOf[paths[i]] {
			split.Hosts = hostsOf(blocks, split.Start, split.Start+split.Length)
		}
		return err
	})
}

// hostsOf ranks hosts by how much of [start, end) they hold. It leaves out those with less than half of the best one's.
func hostsOf(blocks []store.Block, start, end int64) []string {
	first, _ := slices.BinarySearchFunc(blocks, start+1, func(b store.Block, least int64) int { return cmp.Compare(b.End, least) })
	held := map[string]int64{}
	for _, block := range blocks[first:] {
		if block.Start >= end {
			break
		}
		for _, host := range block.Hosts {
			held[host] += min(block.End, end) - max(block.Start, start)
		}
	}
	hosts := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	for i, host := range hosts {
		if i == maxHosts || 2*held[host] < held[hosts[0]] {
			return hosts[:i]
		}
	}
	return hosts
}
