#!/usr/bin/env python3
"""Reducer: turns lines of word, file and count into one line a word, with FILE:COUNT for each file."""

import sys
from itertools import groupby


def main() -> None:
    rows = (line.rstrip("\n").split("\t") for line in sys.stdin)
    for word, group in groupby(rows, key=lambda row: row[0]):
        sys.stdout.write(word)
        sys.stdout.writelines(f"\t{name}:{count}" for _, name, count in group)
        sys.stdout.write("\n")


if __name__ == "__main__":
    main()
