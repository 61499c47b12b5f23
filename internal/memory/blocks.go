package memory

import "sync"

// BlockSize is that of the buffers through which tasks stream.
const BlockSize = 256 << 10

// A sync.Pool would not do: it keeps a block for each processor, and none past two collections.
var spareBlocks struct {
	sync.Mutex
	list [][]byte
}

// TakeBlock returns BlockSize bytes of any content, to be given back with ReturnBlock.
func TakeBlock() []byte {
	spareBlocks.Lock()
	defer spareBlocks.Unlock()
	last := len(spareBlocks.list) - 1
	if last < 0 {
		return make([]byte, BlockSize)
	}
	block := spareBlocks.list[last]
	spareBlocks.list = spareBlocks.list[:last]
	return block
}

// ReturnBlock keeps a block for the next task. No slice of it may be used afterwards.
func ReturnBlock(block []byte) {
	spareBlocks.Lock()
	defer spareBlocks.Unlock()
	spareBlocks.list = append(spareBlocks.list, block[:BlockSize])
}
