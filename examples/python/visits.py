#!/usr/bin/env python3
"""Reducer for events in JSON Lines: prints the pages that each user saw, in order.

Each user's events must come in order of time: --key .user.id --sort .ts.
"""

import json
import sys
from itertools import groupby


def main() -> None:
    events = map(json.loads, sys.stdin)
    for user, group in groupby(events, key=lambda event: event["user"]["id"]):
        print(json.dumps({"user": user, "pages": [event["page"] for event in group]}))


if __name__ == "__main__":
    main()
