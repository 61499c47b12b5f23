#!/usr/bin/env python3
"""Reducer: prints each order's number, customer name, city and cents.

A customer must come before its orders: --key 1 --sort 2n.
"""

import sys


def main() -> None:
    customer, details = None, ["", ""]
    for line in sys.stdin:
        key, order, *rest = line.rstrip("\n").split("\t")
        if order == "0":
            customer, details = key, rest
        elif key == customer:
            print(order, *details, *rest, sep="\t")
        else:
            print("reporter:counter:join,orders without a customer,1", file=sys.stderr)


if __name__ == "__main__":
    main()
