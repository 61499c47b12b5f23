#!/usr/bin/env python3
"""Reducer or combiner: keeps the first N lines of each key. Usage: top.py N"""

import sys
from itertools import groupby, islice


def main() -> None:
    n = int(sys.argv[1])
    for _, lines in groupby(sys.stdin, key=lambda line: line.rstrip("\n").split("\t", 1)[0]):
        sys.stdout.writelines(islice(lines, n))


if __name__ == "__main__":
    main()
