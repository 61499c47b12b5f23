"""A random job on JSON Lines, CSV or tab-separated fields."""

from __future__ import annotations

import json
import re
import shlex
import sys
from dataclasses import replace
from typing import Callable

from cases import Case
from commands import BOM, COLUMN_MAPPER
from model import JobFails
from outputs import Result
from table_inputs import NA, CsvSource, JsonSource, Source, TabSource
from table_model import Part, TableStep
from table_outputs import TableOutput
from tables import LINE, Csv, Field, Json, Tabs, quoted
from values import Dice

Mapper = Callable[[list[str]], list[str]]
SOURCES: list[Callable[[Dice, bool], Source]] = [JsonSource, JsonSource, CsvSource, CsvSource, TabSource]


class TableCase(Case):
    output: TableOutput

    def __init__(self, dice: Dice) -> None:
        super().__init__(dice)
        self.trouble = dice.choice(["no trouble"] * 12 + ["skipped records"] * 2 + ["a bad record"])
        skips = self.trouble == "skipped records"
        self.source = dice.choice(SOURCES)(dice, skips or dice.chance(0.5))
        self.na = NA if self.source.has_na and (skips or dice.chance(0.9)) else []
        # What the next step reads.
        self.syntax, self.fields = self.source.syntax, self.source.fields
        self.steps: list[tuple[Mapper, TableStep]] = []
        self.input: list[str] = []
        self.has_bad_record = False
        self.swaps_case = dice.chance(0.2)

        has_mapper = self.trouble == "no trouble" and dice.chance(0.3)
        self.add_inputs(has_mapper)
        self.add_splitting(dice.choice([1, 2, 3, 8]))
        last = self.add_step(has_mapper, may_only_map=True)
        for _ in range(0 if skips or not last.shuffles() else dice.choice([0, 0, 0, 1, 1, 2])):
            if last.partition == "hash" and last.reducers > 1:
                last = self.add_total_order()
            self.add_then()
            last = self.add_step(not last.script and dice.chance(0.2), may_only_map=False)
        self.add_output(last)
        if any(step.takes_values() for _, step in self.steps):
            self.args += [f"--na={text}" for text in self.na]
        self.args += ["--skip-bad-records", "100"] if skips else []
        self.tags |= {self.trouble, type(self.source.syntax).__name__.lower() + " fields"}

    def add_inputs(self, has_mapper: bool) -> None:
        dice, source = self.dice, self.source
        count = dice.choice([1, 1, 2, 3])
        piped = dice.randrange(count) if dice.chance(0.2) else None
        for n in range(count):
            # Stdin would take the layout of the file after it.
            lines, records = source.file(may_differ=n > 0 and not has_mapper and piped != 0)
            if self.trouble != "no trouble" and n == 0 and records and source.bad_records:
                lines.insert(dice.randint(1, len(lines)), dice.choice(source.bad_records))
                self.has_bad_record = True
            end = dice.choice(["\n", "\n", "\r\n"])
            text = "".join(line + "\n" for line in lines).replace("\n", end)
            data = BOM * dice.chance(0.15) + (text.removesuffix(end) if dice.chance(0.3) else text).encode()
            self.input += records
            self.input_bytes += len(data)
            self.records += len(records)
            data, suffix = self.compressed(data, n == piped)
            name = "-" if n == piped else f"f{n}.{source.suffix}{suffix}"
            if n == piped:
                self.stdin = data
            else:
                self.files[name] = data
            self.args += [name, "--csv", name] if has_mapper and isinstance(source, CsvSource) else [name]

    def add_mapper(self) -> Mapper:
        before = self.syntax
        self.tags.add("mapper of fields")
        if self.dice.chance(0.5):
            self.args += ["-m", "cat"]
            return list
        if not isinstance(before, Csv):
            self.args += ["-m", "sed p"]
            return lambda records: [record for record in records for _ in "12"]
        after = self.syntax = before.results(before.names[::-1])[0]
        after.header = f"{after.header}\r"  # DictWriter ends its rows with CRLF, and that is left alone.
        self.files["columns.py"] = COLUMN_MAPPER.encode()
        self.args += ["-m", shlex.join([sys.executable, "-S", "columns.py", before.sep])]

        def reverse(record: str) -> str:
            values = (before.values(record) + [""] * len(before.names))[: len(before.names)]
            return after.result([], [before.spell(value) for value in reversed(values)]) + "\r"

        return lambda records: list(map(reverse, records))

    def add_step(self, has_mapper: bool, may_only_map: bool) -> TableStep:
        mapper = self.add_mapper() if has_mapper else list
        step = TableStep(self.syntax, self.na)
        if not may_only_map or isinstance(self.syntax, Tabs) or self.dice.chance(0.93):
            step = self.draw_step()
            while not set(step.fields()) - {LINE} or len(set(step.labels())) < len(step.labels()):
                step = self.draw_step()
            self.draw_partitions(step)
        self.add(mapper, step)
        return step

    def add_then(self) -> None:
        self.args.append("--then")
        if self.syntax.header:
            self.syntax.header = self.syntax.header.removesuffix("\r")

    def add_total_order(self) -> TableStep:
        """Adds a step whose result is the same however the hashes fell in the step before."""
        self.add_then()
        step = TableStep(self.syntax, self.na, sort=[(LINE, ""), (self.fields[0], "")])
        self.add(list, step)
        return step

    def draw_step(self) -> TableStep:
        dice, step = self.dice, TableStep(self.syntax, self.na)
        fields = [*self.fields, LINE] if dice.chance(0.3) else self.fields

        def some(of: list[Field]) -> list[Field]:
            return dice.sample(of, min(len(of), dice.choice([1, 1, 2, 3])))

        step.key = some(fields) if dice.chance(0.65) else []
        reducer = dice.choice(["none", "script", "top", "figures", "figures"])
        step.script = reducer == "script"
        step.top = dice.choice([1, 1, 2, 10]) if reducer == "top" else 0
        if reducer == "figures":
            numbers = [f for f in self.fields if f.kind == "number"]
            figures: list[tuple[str, Field | None]] = [("count", None)] * 3 + [("distinct", f) for f in fields]
            figures += [(op, f) for op in ("sum", "mean") * 2 for f in numbers]
            figures += [(op, f) for op in ("min", "max") for f in self.fields]
            step.figures = dice.sample(figures, dice.choice([1, 1, 2, 4]))
        if dice.chance(0.6):
            sortable = step.key if step.takes_values() or step.figures and step.key else fields
            step.sort = [(f, dice.choice(["", "", "r", "n", "nr", "V", "Vr"])) for f in some(sortable)]
        return step

    def draw_partitions(self, step: TableStep) -> None:
        dice = self.dice
        step.reducers = dice.choice([1, 1, 2, 3, 7])
        ways: list[str | Field] = ["range"]
        # The parts of a hash are judged by their groups, so each record must tell its group.
        if (step.key or step.top or step.takes_values()) and not (step.figures and LINE in step.key):
            ways += ["hash", "hash"]
        if step.key and step.reducers > 2:
            ways += [f for f in self.fields if f.kind == "partition"]
        step.partition = dice.choice(ways)

    def spell(self, field: Field, how: str = "") -> str:
        """Returns a field and its order letters as a flag has them."""
        if field == LINE:
            return "0" + how
        if isinstance(self.syntax, Tabs):
            return f"{field.place[0]}{how}"
        if isinstance(self.syntax, Json):
            text = "".join(
                f"[{s}]" if isinstance(s, int) else "." + (s if s.isascii() and s.isidentifier() else json.dumps(s))
                for s in field.place
            )
        elif re.search("[,:]|^[.0-9]", field.label):
            text = quoted(field.label)
        else:
            text = field.label.swapcase() if field.label.isascii() and self.swaps_case else field.label
        return f"{text}:{how}" if how else text

    def add(self, mapper: Mapper, step: TableStep) -> None:
        """Adds a step and its flags, and moves on to what it writes."""
        self.steps.append((mapper, step))
        figures = ",".join(f"{op}:{self.spell(f)}" if f else op for op, f in step.figures)
        by_field = isinstance(step.partition, Field) and "field:" + self.spell(step.partition)
        flags = {
            "--key": ",".join(map(self.spell, step.key)),
            "--sort": ",".join(self.spell(f, how) for f, how in step.sort),
            "-r": "cat" if step.script else f"@top:{step.top}" if step.top else figures and "@" + figures,
            "-c": "cat" if step.script and self.dice.chance(0.4) else "",
            "--reducers": str(step.reducers) if step.shuffles() else "",
            "--partition": by_field or str(step.partition) if step.shuffles() else "",
        }
        self.args += [arg for flag, value in flags.items() if value for arg in (flag, value)]
        self.tags |= {f"{op}:" for op, f in step.figures if f} | {"V" for _, how in step.sort if "V" in how}
        self.tags |= {tag for tag, used in [("@top", step.top), ("field 0", LINE in step.fields())] if used}
        if step.figures:
            kinds = ["number" if op in ("count", "sum", "mean", "distinct") else "any" for op, _ in step.figures]
            self.syntax, fields = self.syntax.results(step.labels())
            self.fields = [replace(f, kind=k) for f, k in zip(fields, [f.kind for f in step.key_fields()] + kinds)]

    def add_output(self, last: TableStep) -> None:
        dice = self.dice
        folders = [f for f in self.fields if f.kind == "folder"]
        # Routing is all that names a field in a job that only maps.
        route = folders[0] if folders and (dice.chance(0.3) or not last.shuffles()) else None
        # On stdout, the headers that several scripts print could not be told from rows.
        to_folder = bool(route) or last.script and last.reducers > 1 or dice.chance(0.5)
        self.args += ["-o", "out", "--no-sync"] if to_folder else []
        self.args += ["--route-by", self.spell(route)] if route else []
        self.output = TableOutput(last, self.syntax, to_folder, route)

    def expected(self) -> Result | None:
        if self.has_bad_record and self.trouble == "a bad record":
            return None
        parts: list[Part] = [[self.input]]
        try:
            for mapper, step in self.steps:
                records = [record.removesuffix("\r") for part in parts for group in part for record in group]
                parts = step.run(mapper(records))
            return self.output.expected(parts)
        except JobFails:
            return None
