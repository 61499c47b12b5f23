"""The hash that picks a key's partition."""

import functools
import struct

MASK = (1 << 64) - 1


@functools.lru_cache(maxsize=1 << 16)
def xxhash64(data: bytes) -> int:
    p1, p2, p3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
    p4, p5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5

    def rot(x: int, n: int) -> int:
        x &= MASK
        return (x << n | x >> 64 - n) & MASK

    def mix(acc: int, word: int) -> int:
        return rot(acc + word * p2, 31) * p1 & MASK

    at = len(data) // 32 * 32
    if at:
        lanes = [p1 + p2 & MASK, p2, 0, -p1 & MASK]
        for words in struct.iter_unpack("<4Q", data[:at]):
            lanes = [mix(lane, word) for lane, word in zip(lanes, words)]
        h = sum(rot(lane, n) for lane, n in zip(lanes, (1, 7, 12, 18))) & MASK
        for lane in lanes:
            h = (h ^ mix(0, lane)) * p1 + p4 & MASK
    else:
        h = p5
    h = h + len(data) & MASK
    while len(data) - at >= 8:
        h = rot(h ^ mix(0, struct.unpack_from("<Q", data, at)[0]), 27) * p1 + p4 & MASK
        at += 8
    if len(data) - at >= 4:
        h = rot(h ^ struct.unpack_from("<I", data, at)[0] * p1, 23) * p2 + p3 & MASK
        at += 4
    for byte in data[at:]:
        h = rot(h ^ byte * p5, 11) * p1 & MASK
    h = (h ^ h >> 33) * p2 & MASK
    h = (h ^ h >> 29) * p3 & MASK
    return h ^ h >> 32
