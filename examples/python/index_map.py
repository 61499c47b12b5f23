#!/usr/bin/env python3
"""Mapper: prints each word of its input, in lower case, with the name of its file."""

import os
import re
import sys

WORD = re.compile(r"[a-z]+")


def main() -> None:
    name = os.path.basename(os.environ["mapreduce_map_input_file"])
    for line in sys.stdin:
        for word in WORD.findall(line.lower()):
            print(word, name, sep="\t")


if __name__ == "__main__":
    main()
