#!/usr/bin/env python3
"""Mapper for orders in JSON Lines: prints customer, order number (from 1) and cents."""

import json
import sys


def main() -> None:
    for line in sys.stdin:
        if line.strip():
            order = json.loads(line)
            print(order["customer"], order["order"], order["cents"], sep="\t")


if __name__ == "__main__":
    main()
