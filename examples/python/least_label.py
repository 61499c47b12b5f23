#!/usr/bin/env python3
"""Reducer for lines of node, label and neighbours: gives each node the least of its labels."""

import itertools
import sys


def main() -> None:
    rows = (line.rstrip("\n").split("\t") for line in sys.stdin)
    for node, group in itertools.groupby(rows, key=lambda row: row[0]):
        offers = list(group)
        neighbours = "".join(row[2] for row in offers)  # Only the node's own line has any.
        print(node, min(row[1] for row in offers), neighbours, sep="\t")


if __name__ == "__main__":
    main()
