"""Records in each syntax: how a field is found, how its values compare, and how a result is written."""

from __future__ import annotations

import csv
import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from model import NUMBER, JobFails

Order = tuple[Any, ...]


@dataclass(frozen=True)
class Field:
    label: str  # its name in a result
    place: tuple[str | int, ...]  # a path's steps, a column's name or a field's number
    kind: str = "any"  # what cases may use it for: also "number", "folder" or "partition"


LINE = Field("line", ())


class Cell(NamedTuple):
    spelt: str
    text: str | None  # decoded; None for null
    order: Order  # equal for equal values
    is_text: bool = True
    is_missing: bool = False


def text_cell(spelt: str, text: str) -> Cell:
    return Cell(spelt, text, (text,))


class Syntax(ABC):
    header: str | None = None

    @abstractmethod
    def cell(self, record: str, field: Field) -> Cell: ...

    @abstractmethod
    def results(self, labels: list[str]) -> tuple[Syntax, list[Field]]:
        """Returns the syntax and the fields of a built-in's results."""

    @abstractmethod
    def result(self, labels: list[str], cells: list[str | None]) -> str: ...

    def records(self, text: str) -> list[str]:
        return text.split("\n")[:-1]

    def extreme_order(self, cell: Cell) -> Order:
        """Returns a value's place for min and max: numbers go by value, and below text."""
        if re.fullmatch(r"[-+]?[0-9][0-9. ]*(,[0-9]+)+(\.[0-9]+)?", cell.text or ""):
            raise JobFails("a decimal comma")
        number = NUMBER.fullmatch((cell.text or "").encode())
        return (0, Decimal(number[1].decode())) if number else (1, cell.text)


class Tabs(Syntax):
    def cell(self, record: str, field: Field) -> Cell:
        text = record if field == LINE else dict(enumerate(record.split("\t"), 1)).get(int(field.place[0]), "")
        return text_cell(text, text)

    def results(self, labels: list[str]) -> tuple[Syntax, list[Field]]:
        return self, [Field(label, (n,)) for n, label in enumerate(labels, 1)]

    def result(self, labels: list[str], cells: list[str | None]) -> str:
        return "\t".join(cell or "" for cell in cells)


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


class Csv(Syntax):
    header: str

    def __init__(self, sep: str, names: list[str]) -> None:
        self.sep, self.names = sep, names
        self.header = sep.join(quoted(name) if re.search('[,;|\t"]', name) else name for name in names)
        self.cell_pattern = f'(?:"(?:[^"]|"")*"|[^{sep}\n]*)'

    def spell(self, text: str) -> str:
        return quoted(text) if re.search(f'[{self.sep}"\n]', text) else text

    def values(self, record: str) -> list[str]:
        return next(csv.reader([record], delimiter=self.sep))

    def spellings(self, record: str) -> list[str]:
        return re.findall(f"({self.cell_pattern})[{self.sep}]", record + self.sep)

    def records(self, text: str) -> list[str]:
        return re.findall(f"({self.cell_pattern}(?:[{self.sep}]{self.cell_pattern})*\r?)\n", text)

    def cell(self, record: str, field: Field) -> Cell:
        record = record.removesuffix("\r")
        if field == LINE:
            return text_cell(self.spell(record), record)
        n, values = self.names.index(str(field.place[0])), self.values(record)
        return text_cell(self.spellings(record)[n], values[n]) if n < len(values) else text_cell("", "")

    def results(self, labels: list[str]) -> tuple[Syntax, list[Field]]:
        syntax = Csv(self.sep, labels)
        syntax.header = self.sep.join(map(self.spell, labels))
        return syntax, [Field(label, (label,)) for label in labels]

    def result(self, labels: list[str], cells: list[str | None]) -> str:
        return self.sep.join(cell or "" for cell in cells) or '""'


DECODER = json.JSONDecoder(parse_int=Decimal, parse_float=Decimal)
BETWEEN_VALUES = re.compile(r"[\s,:]*")
MISSING = Cell("null", None, (0,), is_text=False, is_missing=True)


def jq_order(value: object) -> Order:
    if isinstance(value, dict):
        return 5, tuple(sorted(value)), tuple(jq_order(value[name]) for name in sorted(value))
    if isinstance(value, list):
        return 4, tuple(map(jq_order, value))
    return (0,) if value is None else ([bool, Decimal, str].index(type(value)) + 1, value)


@lru_cache(maxsize=50_000)
def members(spelt: str) -> dict[str | int, str]:
    """Returns an object's or array's values as they are spelt, by name or index."""
    items, at = [], 1
    while spelt[0] in "[{":
        between = BETWEEN_VALUES.match(spelt, at)
        assert between
        if spelt[between.end()] in "]}":
            break
        at = DECODER.raw_decode(spelt, between.end())[1]
        items.append(spelt[between.end() : at])
    return dict(zip(map(json.loads, items[::2]), items[1::2]) if spelt[0] == "{" else enumerate(items))


def compact(spelt: str) -> str:
    return re.sub(r'("(?:[^"\\]|\\.)*")|\s+', r"\1", spelt)


class Json(Syntax):
    def cell(self, record: str, field: Field) -> Cell:
        if field == LINE:
            return Cell(compact(record), record, (3, record))
        spelt = record.strip()
        for step in field.place:
            if step not in members(spelt):
                return MISSING
            spelt = members(spelt)[step]
        value = DECODER.decode(spelt)
        text = value if value is None or isinstance(value, str) else spelt
        return Cell(compact(spelt), text, jq_order(value), isinstance(value, str))

    def extreme_order(self, cell: Cell) -> Order:
        return cell.order

    def results(self, labels: list[str]) -> tuple[Syntax, list[Field]]:
        return self, [Field(label, (label,)) for label in labels]

    def result(self, labels: list[str], cells: list[str | None]) -> str:
        pairs = (f"{json.dumps(label, ensure_ascii=False)}:{cell or 'null'}" for label, cell in zip(labels, cells))
        return "{" + ",".join(pairs) + "}"
