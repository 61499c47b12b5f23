#!/usr/bin/env python3
"""Mapper for a CSV of customers: prints id, 0, name and city. The 0 sorts before any order."""

import csv
import sys


def main() -> None:
    for row in csv.DictReader(sys.stdin):
        # A tab or line break inside a value would end the field or the record.
        name, city = (" ".join(row[column].split()) for column in ("name", "city"))
        print(row["id"], 0, name, city, sep="\t")


if __name__ == "__main__":
    main()
