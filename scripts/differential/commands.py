"""The commands that cases run, each with what it does to its lines."""

from itertools import groupby
from typing import Callable

Script = Callable[[list[bytes]], list[bytes]]

BOM = b"\xef\xbb\xbf"


def lines_of(data: bytes) -> list[bytes]:
    lines = data.split(b"\n")
    return lines[:-1] if lines[-1] == b"" else lines


def each(change: Callable[[bytes], bytes]) -> Script:
    return lambda lines: [change(line) for line in lines]


ROT = bytes.maketrans(b"abc", b"cab")
CSV_MAPPER = """import csv, io, sys
csv.field_size_limit(1 << 30)
rows = csv.reader(io.TextIOWrapper(sys.stdin.buffer, "latin-1", newline="\\n"))
assert next(rows, ["h1"])[0] == "h1"
for row in rows:
    sys.stdout.buffer.write("\\t".join(row).replace("\\n", "~").encode("latin-1") + b"\\n")
"""
# This reverses the order of the columns.
COLUMN_MAPPER = """import csv, sys
sys.stdin.reconfigure(encoding="utf-8")
sys.stdout.reconfigure(encoding="utf-8")
rows = csv.DictReader(sys.stdin, delimiter=sys.argv[1])
if rows.fieldnames:
    out = csv.DictWriter(sys.stdout, rows.fieldnames[::-1], delimiter=sys.argv[1])
    out.writeheader()
    out.writerows(rows)
"""
# These treat each line by itself, so they may be mappers.
LINE_SCRIPTS: dict[str, Script] = {
    "cat": list,
    "cat | cat": list,
    "tr abc cab": each(lambda line: line.translate(ROT)),
    "sed p": lambda lines: [line for line in lines for _ in "12"],
    "grep -a a": lambda lines: [line for line in lines if b"a" in line],
    "grep -av 1 | cat": lambda lines: [line for line in lines if b"1" not in line],
    "cut -b1-9": each(lambda line: line[:9]),
    "sed 's/$/\\r/'": each(lambda line: line + b"\r"),
    "sed 's/^/\\xef\\xbb\\xbf/'": each(lambda line: BOM + line),
    "sed 's/^/\\x1f\\x8b\\x08/'": each(lambda line: b"\x1f\x8b\x08" + line),
    "sed 's/ /\\n/g'": lambda lines: [word for line in lines for word in line.split(b" ")],
}
# These depend on where a partition starts and ends.
PART_SCRIPTS: dict[str, Script] = {
    "uniq": lambda lines: [line for line, _ in groupby(lines)],
    "uniq -c": lambda lines: [b"%7d %s" % (len(list(group)), line) for line, group in groupby(lines)],
    "wc -l": lambda lines: [b"%d" % len(lines)],
    "head -n 3": lambda lines: lines[:3],
    "tail -n 3": lambda lines: lines[-3:],
    "cat -n": lambda lines: [b"%6d\t%s" % pair for pair in enumerate(lines, 1)],
    "head -c -1": lambda lines: lines_of(b"".join(line + b"\n" for line in lines)[:-1]),
}
# This fails its first attempt, and the next one fails on a bad record.
FLAKY = "case $mapreduce_task_attempt_id in *_0) head -c 5; exit 1;; esac; cat"
FRAGILE = "sed /BAD/q1"
SCRIPTS: dict[str, Script] = {
    **LINE_SCRIPTS,
    **PART_SCRIPTS,
    FLAKY: list,
    FRAGILE: lambda lines: [line for line in lines if b"BAD" not in line],
}
