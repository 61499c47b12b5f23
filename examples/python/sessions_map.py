#!/usr/bin/env python3
"""Mapper: turns "TIME USER METHOD PATH STATUS" into user, seconds since 1970, time and path."""

import sys
from datetime import datetime


def main() -> None:
    for line in sys.stdin:
        try:
            time, user, _method, path, _status = line.split()
            seconds = int(datetime.strptime(time, "%Y-%m-%dT%H:%M:%S%z").timestamp())
        except ValueError:
            print("reporter:counter:sessions,malformed lines,1", file=sys.stderr)
            continue
        print(user, seconds, time, path, sep="\t")


if __name__ == "__main__":
    main()
