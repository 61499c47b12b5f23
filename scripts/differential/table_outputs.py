"""Where the result of a job on tables goes. Each folder's parts are checked, and then compared as one."""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby

from outputs import Result, folder_name
from table_model import Part, TableStep, require
from tables import Field, Syntax


class TableOutput:
    def __init__(self, last: TableStep, syntax: Syntax, to_folder: bool, route: Field | None) -> None:
        self.last, self.syntax, self.to_folder, self.route = last, syntax, to_folder, route
        self.is_hashed = last.partition == "hash" and last.reducers > 1
        self.group_of: dict[str, int] = {}  # each expected record's group, by its place in the order

    def number(self, part: int) -> int:
        return part if self.to_folder and isinstance(self.last.partition, Field) else 0

    def folder(self, record: str) -> bytes:
        if not self.route:
            return b""
        cell = self.syntax.cell(record, self.route)
        text = "null" if cell.text is None else cell.text
        return folder_name((text if cell.is_text else text.removesuffix(".0")).encode())

    def expected(self, parts: list[Part]) -> Result:
        records: dict[tuple[bytes, int], list[str]] = defaultdict(list)
        for n, part in enumerate(parts):
            for place, group in enumerate(part):
                for record in group:
                    records[self.folder(record), self.number(n)].append(record)
                    self.group_of[record] = place
        require(self.syntax, list(self.group_of), [self.route] if self.route else [])
        return joined(records)

    def without_header(self, text: str) -> list[str]:
        records = self.syntax.records(text)
        if "".join(record + "\n" for record in records) != text:
            return ["a part ends inside a record"]
        if self.syntax.header is None:
            return records
        return records[1:] if records[:1] == [self.syntax.header] else [f"a part starts with {records[:1]}"]

    def merged(self, parts: list[list[str]]) -> list[str]:
        """Puts hashed parts in one order. Any part may have a group, but whole, and in its turn."""

        def place(record: str) -> int:
            return self.group_of.get(record, -1)

        places = [[n for n, _ in groupby(map(place, part)) if n >= 0] for part in parts]
        if sum(map(len, places)) != len({n for part in places for n in part}):
            return ["a group is not in one piece"]
        falls = sum(a > b for part in places for a, b in zip(part, part[1:]))
        if falls > (0 if self.to_folder else self.last.reducers - 1):
            return ["groups are out of order"]
        return sorted((record for part in parts for record in part), key=place)

    def actual(self, files: dict[bytes, bytes]) -> Result:
        parts: dict[tuple[bytes, int], list[list[str]]] = defaultdict(list)
        for name, data in sorted(files.items()):
            folder, _, base = name.rpartition(b"/")
            if base.startswith(b"part-"):
                parts[folder, self.number(int(base[5:10]))].append(self.without_header(data.decode(errors="replace")))
        count = sum(map(len, parts.values()))
        if self.to_folder and self.last.shuffles() and not self.route and count != self.last.reducers:
            return {(b"", 0): b"%d parts\n" % count}
        return joined({at: self.merged(some) if self.is_hashed else sum(some, []) for at, some in parts.items()})


def joined(records: dict[tuple[bytes, int], list[str]]) -> Result:
    return {place: "".join(record + "\n" for record in some).encode() for place, some in records.items() if some}
