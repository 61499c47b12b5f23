"""A random job on lines of any bytes, in any input format."""

from __future__ import annotations

import shlex
import sys

from cases import Case
from commands import CSV_MAPPER, FLAKY, FRAGILE, LINE_SCRIPTS, PART_SCRIPTS, SCRIPTS
from inputs import FORMATS, Draft, Layout, as_csv
from model import Arg, JobFails, Step, run_steps
from outputs import Output, Result
from packers import DECODERS
from values import Dice, Values

MAX_RECORD = 3000
# What may go wrong in a case, and the flags that get the job past it.
TROUBLES: dict[str, list[Arg]] = {
    "no trouble": [],
    "flaky": ["--attempts", "2"],
    "bad records": ["--skip-bad-records", "100"],
    "long records": ["--max-record", str(MAX_RECORD), "--skip-long-records"],
}
# The summary counts the cases with each of these arguments.
COUNTED = {"--then", "-c", "--key", "--sort", "--separator", "range", "field:5", "-o", "--route-by", "--compress"}


class LineCase(Case):
    output: Output

    def __init__(self, dice: Dice) -> None:
        super().__init__(dice)
        self.values = Values(dice)
        self.trouble = dice.choice(["no trouble"] * 7 + ["flaky", "bad records", "long records"])
        self.args += TROUBLES[self.trouble]
        self.tags.add(self.trouble)
        self.mapped: list[bytes] = []  # what the first step's mappers print
        self.bad_records = 0

        self.steps = [self.draw_step(n) for n in range(dice.choice([1, 1, 1, 2, 2, 3]))]
        self.add_inputs()
        self.add_splitting(dice.choice([1, 2, 3, 8] if "csv" in self.tags else [1, 2, 3, 8, 40]))
        self.output = self.draw_output()
        for n, step in enumerate(self.steps):
            self.args += ["--then", *step.args()] if n else step.args()
        self.args += self.output.args()
        self.tags |= {a for a in self.args if isinstance(a, str) and (a in COUNTED or a.startswith("@"))}

    def draw_step(self, n: int) -> Step:
        dice = self.dice
        step = Step(sep=self.values.sep if dice.chance(0.9) else b"\t")
        if dice.chance(0.6):
            step.mapper = dice.choice(["cat", *LINE_SCRIPTS])
        if self.trouble == "flaky" and dice.chance(0.5):
            step.mapper = FLAKY
        if self.trouble == "bad records" and n == 0:
            step.mapper = FRAGILE
        step.shuffles = dice.chance(0.85)
        if step.shuffles:
            has_numbers = self.values.tidy and n == 0
            self.draw_order(step, has_numbers)
            self.draw_reducer(step, has_numbers)
        return step

    def draw_order(self, step: Step, has_numbers: bool) -> None:
        dice = self.dice
        if dice.chance(0.5):
            step.key = dice.choice([[1], [2], [1, 2], [2, 1], [3], [3, 1], [1, 2, 3], [5], [7]])
        if dice.chance(0.5):
            fields = dice.sample(range(1, 6), dice.choice([1, 1, 2, 3]))
            step.sort = [(f, dice.choice(["", "n", "n", "r", "nr"])) for f in fields]
        step.reducers = dice.choice([1, 1, 2, 3, 3, 7, 16])
        by_field = "field:5" if has_numbers and step.reducers > 2 else "hash"
        step.partition = dice.choice(["hash", "hash", "hash", "range", "range", by_field])

    def draw_reducer(self, step: Step, has_numbers: bool) -> None:
        dice = self.dice
        scripts = [*LINE_SCRIPTS, *([] if step.partition == "range" else PART_SCRIPTS)]
        numeric = ["@sum", "@min", "@max"] if has_numbers and max(step.key_fields()) in (2, 3, 4) else []
        step.reducer = dice.choice([None, dice.choice(scripts), dice.choice(scripts), "@count", "@first", *numeric * 2])
        if self.trouble == "flaky" and dice.chance(0.5):
            step.reducer = FLAKY
        if step.reducer and not step.is_builtin() and dice.chance(0.3):
            step.combiner = dice.choice(["cat", "cat | cat"])
        if step.partition != "range" and dice.chance(0.08):
            step.combiner = step.reducer = "uniq"  # It drops records, and may run any number of times.

    def add_inputs(self) -> None:
        dice, first = self.dice, self.steps[0]
        forms = ["text"] * 8 + ["mixed"] * 3 + ["delimited", "xml", "fixed", "offsets", "utf-16"]
        if self.trouble in ("no trouble", "bad records"):
            forms += ["record-start", "record-lines", "header"]
        if self.trouble == "no trouble":
            forms.append("fastq")
        form = dice.choice(forms)
        delimiter, length = dice.choice([b";", b";;", b"\n\n", b"aba", b"END\n"]), dice.choice([1, 7, 40])
        layout = Layout(self.values.sep, first.sep, delimiter, length)
        self.args += FORMATS[form].args(layout)
        count = dice.choice([1, 1, 2, 3, 5])
        piped = dice.randrange(count) if dice.chance(0.25) and form != "fastq" else None
        in_folder = piped is None and dice.chance(0.4)
        if form == "mixed":
            first.mapper = first.mapper or "cat"
        names = [self.add_file(n, n == piped, form, layout) for n in range(count)]
        self.args += [dice.choice(["in", "in/*"])] if in_folder else names
        self.tags.add(form)
        if self.values.has_long_record:
            self.tags.add("long")

    def add_file(self, n: int, piped: bool, form: str, layout: Layout) -> str:
        """Adds one input and its mapper, and returns its name."""
        is_csv = form == "mixed" and self.dice.chance(0.6)
        draft = Draft(self.dice, layout, self.values.rows(may_be_bad=self.trouble == "bad records"))
        data, lines = as_csv(draft) if is_csv else FORMATS[form].write(draft)
        self.input_bytes += len(data)
        self.records += len(lines)
        data, suffix = self.compressed(data, piped)
        if piped:
            name, glob, self.stdin = "-", "-", data
            self.tags.add("stdin")
        else:
            kind = "csv" if is_csv else "fq" if form == "fastq" else "txt"
            name, glob = f"in/f{n} x.{kind}{suffix}", f"f{n} *"
            self.files[name] = data

        mapper = self.steps[0].mapper or "cat"
        if is_csv:
            mapper = "cat"  # The lines are already those that rows.py prints.
            self.files["rows.py"] = CSV_MAPPER.encode()
            self.args += ["--csv", glob, f"--map-for={glob}={shlex.quote(sys.executable)} -S rows.py"]
            self.tags.add("csv")
        elif form == "mixed" and self.dice.chance(0.5):
            mapper = self.dice.choice(list(LINE_SCRIPTS))
            self.args.append(f"--map-for={glob}={mapper}")
            self.tags.add("map-for")
        elif FORMATS[form].unwrap:
            self.args.append(f"--map-for={glob}={FORMATS[form].unwrap} | {mapper}")
        if self.trouble == "long records":
            lines = [line for line in lines if len(line) <= MAX_RECORD]
        if mapper == FRAGILE:
            self.bad_records += sum(b"BAD" in line for line in lines)
        self.mapped += SCRIPTS[mapper](lines)
        return name

    def draw_output(self) -> Output:
        dice = self.dice
        to_folder = dice.chance(0.55)
        route = dice.choice([1, 2, 5]) if to_folder and self.values.size <= 200 and dice.chance(0.35) else None
        compress = dice.choice(list(DECODERS)) if dice.chance(0.2) else None
        return Output(self.steps[-1], to_folder, route, compress if to_folder else None)

    def expected(self) -> Result | None:
        if 0 < self.records == self.bad_records:
            return None
        try:
            return self.output.expected(run_steps(self.steps, self.mapped))
        except JobFails:
            return None
