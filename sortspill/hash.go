package sortspill

import (
	"encoding/binary"
	"math/bits"
)

// hashKey only spreads keys over the table.
func hashKey(key []byte, seed uint64) uint64 {
	const odd1, odd2 = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	mix := func(a, b uint64) uint64 {
		high, low := bits.Mul64(a^odd1, b^odd2)
		return high ^ low
	}
	hash := seed<<32 + uint64(len(key))
	for ; len(key) > 16; key = key[16:] {
		hash = mix(binary.LittleEndian.Uint64(key), binary.LittleEndian.Uint64(key[8:])+hash)
	}
	first, second := firstWords(key)
	return mix(mix(first, second+hash), hash)
}

// firstWords returns a key of up to 16 bytes, padded with zeros. It takes no branch on the
// length, which would be unpredictable: whatever follows the key in memory is masked off.
func firstWords(key []byte) (first, second uint64) {
	keep := keepBytes[16-len(key):][:16]
	if cap(key) < 16 {
		key = append(make([]byte, 0, 16), key...)
	}
	return binary.LittleEndian.Uint64(key[:8]) & binary.LittleEndian.Uint64(keep),
		binary.LittleEndian.Uint64(key[8:16]) & binary.LittleEndian.Uint64(keep[8:])
}

var keepBytes = [32]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}
