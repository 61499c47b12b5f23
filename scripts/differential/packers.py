"""Codecs: for inputs by suffix, and for outputs by name."""

import bz2
import gzip
import lzma
import struct
import zlib
from typing import Callable


def zstd_frame(data: bytes) -> bytes:
    """Returns a frame of blocks that are stored as they are, as lz4_frame does."""
    blocks = [data[i : i + 65536] for i in range(0, len(data), 65536)] or [b""]
    heads = [(len(block) << 3 | (i == len(blocks))).to_bytes(3, "little") for i, block in enumerate(blocks, 1)]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(head + block for head, block in zip(heads, blocks))


def lz4_frame(data: bytes) -> bytes:
    blocks = [data[i : i + 65536] for i in range(0, len(data), 65536)]
    return (
        b"\x04\x22\x4d\x18\x60\x40\x82" + b"".join(struct.pack("<I", len(b) | 1 << 31) + b for b in blocks) + bytes(4)
    )


ENCODERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": lambda data: gzip.compress(data, 1, mtime=0),
    ".bz2": lambda data: bz2.compress(data, 1),
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".deflate": zlib.compress,
    ".zst": zstd_frame,
    ".lz4": lz4_frame,
}
DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": gzip.decompress,
    "bzip2": bz2.decompress,
    "xz": lzma.decompress,
    "deflate": zlib.decompress,
}
