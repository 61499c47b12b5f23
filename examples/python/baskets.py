#!/usr/bin/env python3
"""Reducer for sales in CSV: prints each customer's items as one row. Needs --key customer."""

import csv
import sys
from itertools import groupby


def main() -> None:
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["customer", "items", "basket"])
    for customer, rows in groupby(csv.DictReader(sys.stdin), key=lambda row: row["customer"]):
        items = [row["item"] for row in rows]
        out.writerow([customer, len(items), " + ".join(items)])


if __name__ == "__main__":
    main()
