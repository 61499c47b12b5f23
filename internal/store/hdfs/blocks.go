package hdfs

import (
	"context"
	"strconv"

	"github.com/mrstream/mrstream/internal/store"
)

const (
	// firstLength is how much of a file is asked about before the size of its blocks is known.
	firstLength = 2 << 30
	// blocksAtOnce keeps a later answer to about a megabyte.
	blocksAtOnce = 400
)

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

// isStriped tells a group by its id.
func (b block) isStriped() bool { return b.Block.BlockID < 0 }

// blocks also returns the file's size. It uses GET_BLOCK_LOCATIONS, since older releases of
// Hadoop 3 lack the documented GETFILEBLOCKLOCATIONS.
func (f file) blocks(ctx context.Context, offset, length int64) (_ []block, size int64, _ error) {
	var answer struct {
		LocatedBlocks struct {
			LocatedBlocks []block
			FileLength    int64
		}
	}
	err := f.get(ctx, "GET_BLOCK_LOCATIONS", span(offset, length), &answer)
	return answer.LocatedBlocks.LocatedBlocks, answer.LocatedBlocks.FileLength, err
}

func span(offset, length int64) params {
	return params{"offset": strconv.FormatInt(offset, 10), "length": strconv.FormatInt(length, 10)}
}

func (files) Locate(ctx context.Context, url string) (located []store.Block, _ error) {
	err := with("locate", url, func(f file) error {
		for at, length := int64(0), int64(firstLength); ; {
			blocks, size, err := f.blocks(ctx, at, length)
			if err != nil || len(blocks) == 0 || blocks[0].isStriped() || blocks[len(blocks)-1].end() <= at {
				return err
			}
			for _, b := range blocks {
				located, at = append(located, store.Block{Start: b.StartOffset, End: b.end(), Hosts: b.hosts()}), b.end()
			}
			if at >= size {
				return nil
			}
			length = blocksAtOnce * blocks[0].Block.NumBytes
		}
	})
	return located, err
}

func (b block) hosts() (hosts []string) {
	for _, r := range b.Locations {
		hosts = append(hosts, r.HostName)
	}
	return hosts
}
