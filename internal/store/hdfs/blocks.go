package hdfs

import (
	"context"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
)

// blocksAtOnce keeps an answer to about a megabyte.
const blocksAtOnce = 400

// A block is WebHDFS's LocatedBlock. Under erasure coding it is a group of blocks.
type block struct {
	StartOffset int64
	Block       struct{ BlockID, NumBytes int64 }
	IsCorrupt   bool
	Locations   []replica
}

// A replica's Name is the DataNode's IP address and port.
type replica struct{ Name, HostName string }

func (b block) end() int64 { return b.StartOffset + b.Block.NumBytes }

// blocks uses GET_BLOCK_LOCATIONS, since most of Hadoop 3's NameNodes lack the documented GETFILEBLOCKLOCATIONS.
func (f file) blocks(ctx context.Context, offset, length int64) ([]block, error) {
	var answer struct {
		LocatedBlocks struct{ LocatedBlocks []block }
	}
	err := f.get(ctx, "GET_BLOCK_LOCATIONS", span(offset, length), &answer)
	return answer.LocatedBlocks.LocatedBlocks, err
}

func span(offset, length int64) params {
	return params{"offset": strconv.FormatInt(offset, 10), "length": strconv.FormatInt(length, 10)}
}

func (files) Locate(ctx context.Context, url string) (located []store.Block, _ error) {
	err := with("locate", url, func(f file) error {
		s, err := f.status(ctx)
		for at := int64(0); err == nil && !s.ECBit && at < s.Length; {
			var blocks []block
			blocks, err = f.blocks(ctx, at, blocksAtOnce*s.BlockSize)
			if len(blocks) == 0 || blocks[len(blocks)-1].end() <= at {
				break
			}
			for _, b := range blocks {
				located, at = append(located, store.Block{Start: b.StartOffset, End: b.end(), Hosts: b.hosts()}), b.end()
			}
		}
		return err
	})
	return located, err
}

func (b block) hosts() (hosts []string) {
	for _, r := range b.Locations {
		hosts = append(hosts, r.HostName)
	}
	return hosts
}

// sameHost takes n1 and n1.example.org for one, since a cluster's nodes often go by their short names.
func sameHost(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	return a == b || a != "" && b != "" && (strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+"."))
}
