#!/usr/bin/env python3
"""Mapper for --io rawbytes: keys each line by its length, as 4 big-endian bytes, which sort as numbers."""

import struct
import sys


def main() -> None:
    read, write = sys.stdin.buffer.read, sys.stdout.buffer.write
    while head := read(4):
        read(struct.unpack(">i", head)[0])  # The key is the line's offset.
        (size,) = struct.unpack(">i", read(4))
        value = read(size)
        # The value is a stored Text: its length, in one byte or in 1 + (0x90 - first byte), then the line.
        line = value[1 if value[0] < 0x80 else 1 + 0x90 - value[0] :]
        write(struct.pack(">iii", 4, len(line), size) + value)


if __name__ == "__main__":
    main()
