#!/usr/bin/env python3
"""Mapper that joins orders in JSON Lines to the CSV of customers that its argument names."""

import csv
import json
import sys
from pathlib import Path


def main() -> None:
    with Path(sys.argv[1]).open(newline="", encoding="utf-8-sig") as table:
        cities = {row["id"]: " ".join(row["city"].split()) for row in csv.DictReader(table)}
    for line in sys.stdin:
        if line.strip():
            order = json.loads(line)
            print(cities.get(str(order["customer"]), "unknown"), order["cents"], sep="\t")


if __name__ == "__main__":
    main()
