"""What the docs say that a step does with its lines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from decimal import Decimal, getcontext
from itertools import groupby
from typing import Union

from commands import SCRIPTS
from xxhash64 import xxhash64

getcontext().prec = 10_000

Arg = Union[str, bytes]
Key = tuple[bytes, ...]


class JobFails(Exception):
    """The docs say that this job must not succeed."""


NUMBER = re.compile(rb"[ \t]*([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,17})?)")


def rank(text: bytes) -> tuple[int, Decimal]:
    """Returns a field's place in a numeric order, where text comes before all numbers."""
    match = NUMBER.match(text)
    return (1, Decimal(match[1].decode())) if match else (0, Decimal(0))


def value_of(text: bytes) -> Decimal:
    match = NUMBER.fullmatch(text.strip(b" \t\r"))
    if not match:
        raise JobFails(f"{text[:20]!r} is no number")
    return Decimal(match[1].decode())


@dataclass
class Step:
    """A step's flags. Only pick and fold know how a line is cut into fields."""

    sep: bytes = b"\t"
    mapper: str | None = None
    combiner: str | None = None
    reducer: str | None = None
    shuffles: bool = False
    key: list[int] = field(default_factory=list)
    sort: list[tuple[int, str]] = field(default_factory=list)
    reducers: int = 1
    partition: str = "hash"

    def args(self) -> list[Arg]:
        args: list[Arg] = []
        for flag, command in [("-m", self.mapper), ("-c", self.combiner), ("-r", self.reducer)]:
            args += [flag, command] if command else []
        args += ["--separator", self.sep] if self.sep != b"\t" else []
        args += ["--key", ",".join(map(str, self.key))] if self.key else []
        args += ["--sort", ",".join(f"{n}{how}" for n, how in self.sort)] if self.sort else []
        args += ["--reducers", str(self.reducers), "--partition", self.partition] if self.shuffles else []
        return args

    def pick(self, line: bytes, n: int) -> bytes:
        fields = line.split(self.sep, n)
        return fields[n - 1] if len(fields) >= n else b""

    def key_fields(self) -> list[int]:
        return self.key or [n for n, _ in self.sort] or [1]

    def key_of(self, line: bytes) -> Key:
        return tuple(self.pick(line, n) for n in self.key_fields())

    def is_builtin(self) -> bool:
        return (self.reducer or "").startswith("@")

    def columns(self) -> list[tuple[int, str]]:
        sort, key = self.sort, self.key_fields()
        if sort and not self.key and not self.is_builtin():
            return sort
        if self.is_builtin() and self.reducer != "@first":
            sort = [c for c in sort if c[0] in key]  # Of values that tie, the first in the input counts.
        return [c for c in sort if c[0] in key] + [(n, "") for n in key] + [c for c in sort if c[0] not in key]

    def sorted_by(self, lines: list[bytes], n: int, how: str) -> list[bytes]:
        if "n" in how:
            return sorted(lines, key=lambda line: rank(self.pick(line, n)), reverse="r" in how)
        return sorted(lines, key=lambda line: self.pick(line, n), reverse="r" in how)

    def ordered(self, lines: list[bytes]) -> list[bytes]:
        for n, how in reversed(self.columns()):
            lines = self.sorted_by(lines, n, how)
        return lines

    def part_of(self, line: bytes) -> int:
        if self.partition.startswith("field:"):
            text = self.pick(line, int(self.partition.removeprefix("field:"))).strip()
            if not re.fullmatch(rb"[-+]?[0-9]+", text) or not 0 <= int(text) < self.reducers:
                raise JobFails("no partition")
            return int(text)
        if self.partition == "range" or self.reducers == 1:
            return 0  # Range parts are compared as one whole.
        return xxhash64(self.sep.join(self.key_of(line))) % self.reducers

    def fold(self, group: list[bytes]) -> list[bytes]:
        """Returns the fields that a built-in reducer prints after a group's key."""
        if self.reducer == "@count":
            return [b"%d" % len(group)]
        if self.reducer == "@first":
            return [f for n, f in enumerate(group[0].split(self.sep), 1) if n not in self.key_fields()]
        texts = [self.pick(line, max(self.key_fields()) + 1) for line in group]
        values = [value_of(text) for text in texts]
        if self.reducer == "@sum":
            if any(abs(int(m[1])) > 1000 for t in texts if (m := re.search(rb"[eE]([-+]?\d+)", t))):
                raise JobFails("exponent")
            places = max(0, *(-int(v.as_tuple().exponent) for v in values))
            return [f"{sum(values, Decimal(0)):.{places}f}".encode()]
        best = min(values) if self.reducer == "@min" else max(values)
        return [texts[values.index(best)].strip(b" \t\r")]

    def map(self, lines: list[bytes]) -> list[bytes]:
        return SCRIPTS[self.mapper or "cat"](lines)

    def reduce(self, lines: list[bytes]) -> list[bytes]:
        if self.is_builtin():
            return [self.sep.join([*key, *self.fold(list(group))]) for key, group in groupby(lines, self.key_of)]
        return SCRIPTS[self.reducer or "cat"](lines)

    def shuffle(self, lines: list[bytes]) -> list[list[bytes]]:
        """Returns the reduced parts. Where their boundaries are not modelled, there is one."""
        if not self.shuffles:
            return [lines]
        parts: list[list[bytes]] = [[] for _ in range(1 if self.partition == "range" else self.reducers)]
        for line in lines:
            parts[self.part_of(line)].append(line)
        return [self.reduce(self.ordered(part)) for part in parts]


def run_steps(steps: list[Step], mapped: list[bytes]) -> list[list[bytes]]:
    """Returns a job's parts, given what its first step's mappers print."""
    parts = steps[0].shuffle(mapped)
    for step in steps[1:]:
        parts = step.shuffle(step.map([line for part in parts for line in part]))
    return parts
