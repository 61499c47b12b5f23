"""What the docs say that a step does with fields: natural order, field 0, @top and lists of figures."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import groupby

from model import JobFails, rank, value_of
from tables import LINE, Field, Json, Order, Syntax

# A part is a list of groups, and a group a list of records.
Part = list[list[str]]


def natural(text: str) -> Order:
    return tuple(int(run) if n % 2 else run for n, run in enumerate(re.split("([0-9]+)", text)))


def shortest(number: float) -> str:
    """Returns a double as JavaScript prints it."""
    digits = Decimal(repr(number)).normalize()
    return f"{digits:f}" if number == 0 or 1e-6 <= abs(number) < 1e21 else f"{digits:e}"


@dataclass
class TableStep:
    syntax: Syntax  # of the records that it sorts
    na: list[str]
    key: list[Field] = field(default_factory=list)
    sort: list[tuple[Field, str]] = field(default_factory=list)
    top: int = 0
    figures: list[tuple[str, Field | None]] = field(default_factory=list)
    script: bool = False  # The reducer is one that prints what it reads.
    reducers: int = 1
    partition: str | Field = "hash"

    def shuffles(self) -> bool:
        return bool(self.key or self.sort or self.top or self.figures)

    def fields(self) -> list[Field]:
        used = [*self.key, *(f for f, _ in self.sort), *(f for _, f in self.figures), self.partition]
        return [f for f in used if isinstance(f, Field)]

    def takes_values(self) -> bool:
        return any(f for _, f in self.figures)

    def key_fields(self) -> list[Field]:
        return self.key or ([] if self.top or self.takes_values() else [f for f, _ in self.sort])

    def labels(self) -> list[str]:
        return [f.label for f in self.key_fields()] + [f"{f.label}_{op}" if f else op for op, f in self.figures]

    def columns(self) -> list[tuple[Field, str]]:
        sort, key = self.sort, self.key_fields() if self.figures else self.key
        return [c for c in sort if c[0] in key] + [(f, "") for f in key] + [c for c in sort if c[0] not in key]

    def place(self, by: Field, how: str, record: str) -> Order:
        cell = self.syntax.cell(record, by)
        if "n" in how:
            return rank((cell.text or "").encode())
        if "V" in how and cell.is_text:
            return *cell.order[:-1], natural(cell.order[-1])
        return cell.order

    def figure(self, op: str, of: Field | None, group: list[str]) -> str | None:
        if of is None:
            return str(len(group))
        cells = [c for record in group if (c := self.syntax.cell(record, of)).text not in (None, "", *self.na)]
        if op == "distinct":
            return str(len({cell.order for cell in cells}))
        if not cells:
            return None
        if op in ("min", "max"):
            return (min if op == "min" else max)(cells, key=self.syntax.extreme_order).spelt
        numbers = [value_of(str(cell.text).encode()) for cell in cells]
        total = sum(numbers, Decimal(0))
        if op == "mean":
            return shortest(float(Fraction(total) / len(numbers)))
        return f"{total:.{max(0, *(-int(n.as_tuple().exponent) for n in numbers))}f}"

    def reduce(self, group: list[str]) -> list[str]:
        if not self.figures:
            return group[: self.top or None]
        key = [self.syntax.cell(group[0], f).spelt for f in self.key_fields()]
        return [self.syntax.result(self.labels(), [*key, *(self.figure(op, f, group) for op, f in self.figures)])]

    def part(self, records: list[str]) -> Part:
        if self.takes_values():
            records = [record for record in records if record]
        for by, how in reversed(self.columns()):
            records = sorted(records, key=partial(self.place, by, how), reverse="r" in how)
        key = self.key_fields()
        groups = [list(group) for _, group in groupby(records, lambda r: [self.place(f, "", r) for f in key])]
        return [self.reduce(group) for group in groups or ([[]] if self.figures and not key else [])]

    def run(self, records: list[str]) -> list[Part]:
        """Returns the reduced parts. Unless a field names them, they are modelled as one."""
        require(self.syntax, records, self.fields())
        if not isinstance(self.partition, Field):
            return [self.part(records)]
        parts: dict[str | None, list[str]] = {str(n): [] for n in range(self.reducers)}
        for record in records:
            number = self.syntax.cell(record, self.partition).text
            if number not in parts:
                raise JobFails("no partition")
            parts[number].append(record)
        return [self.part(part) for part in parts.values()]


def require(syntax: Syntax, records: list[str], fields: list[Field]) -> None:
    for f in fields:
        if isinstance(syntax, Json) and f != LINE and records and all(syntax.cell(r, f).is_missing for r in records):
            raise JobFails(f"no record has {f.label}")
