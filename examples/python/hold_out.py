#!/usr/bin/env python3
"""Put "test" or "train" before each line of JSON: hold_out.py PERCENT.

The side follows from a document's text alone, so it is the same in every run.
"""

import hashlib
import json
import sys


def main() -> None:
    percent = float(sys.argv[1])
    for line in sys.stdin.buffer:
        text = json.loads(line)["text"].encode(errors="surrogatepass")
        draw = int.from_bytes(hashlib.sha256(text).digest()[:8], "big") / 2**64
        sys.stdout.buffer.write((b"test\t" if 100 * draw < percent else b"train\t") + line)


if __name__ == "__main__":
    main()
