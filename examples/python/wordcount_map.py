#!/usr/bin/env python3
"""Mapper: prints each word of its input, in lower case, with a count of 1."""

import re
import sys

WORD = re.compile(r"[a-z]+")


def main() -> None:
    for line in sys.stdin:
        for word in WORD.findall(line.lower()):
            sys.stdout.write(f"{word}\t1\n")


if __name__ == "__main__":
    main()
