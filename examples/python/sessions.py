#!/usr/bin/env python3
"""Reducer: prints each session's user, start, length in seconds, pages and first page.

Each user's requests must come in order of time: --key 1 --sort 2n.
"""

import sys
from dataclasses import dataclass

LONGEST_PAUSE = 30 * 60


@dataclass
class Session:
    user: str
    time: str
    path: str
    start: int
    end: int
    pages: int = 1

    def report(self) -> None:
        print(self.user, self.time, self.end - self.start, self.pages, self.path, sep="\t")


def main() -> None:
    session = None
    for line in sys.stdin:
        user, seconds, time, path = line.rstrip("\n").split("\t")
        now = int(seconds)
        if session and session.user == user and now - session.end <= LONGEST_PAUSE:
            session.end = now
            session.pages += 1
            continue
        if session:
            session.report()
        session = Session(user, time, path, now, now)
    if session:
        session.report()


if __name__ == "__main__":
    main()
