#!/usr/bin/env python3
"""Mapper that stands for a model: it takes a second to load, and then labels each line."""

import sys
import time


def load_model() -> set[str]:
    time.sleep(1)
    print("reporter:counter:model,loads,1", file=sys.stderr)
    return {"boats", "tide"}


def main() -> None:
    nautical = load_model()
    for line in sys.stdin:
        label = "sea" if nautical & set(line.lower().split()) else "land"
        print(label, line.rstrip("\n"), sep="\t")


if __name__ == "__main__":
    main()
