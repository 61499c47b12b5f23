#!/usr/bin/env python3
"""Reducer or combiner: sums field 2 for each key."""

import sys
from itertools import groupby


def main() -> None:
    rows = (line.rstrip("\n").split("\t") for line in sys.stdin)
    for key, group in groupby(rows, key=lambda row: row[0]):
        print(key, sum(int(row[1]) for row in group), sep="\t")


if __name__ == "__main__":
    main()
