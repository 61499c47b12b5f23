"""Random JSON Lines, CSV and tab-separated files, in which equal values are spelt in several ways."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod

from tables import Csv, Field, Json, Syntax, Tabs, quoted
from values import Dice

NUMBERS = "0 -0 0.0 1 1.0 1e0 10 1e1 1E+1 0.50 -1 -1.50 -0.5e-3 1e-60 1e60 9007199254740993 9007199254740992".split()
NUMBERS += ["9" * 19, "-" + "9" * 19, "9" * 60, "1" + "0" * 50, "0." + "0" * 55 + "1"]
LETTERS = [*"aaabB0012", "10", "chr", *"é\uff5e\U0001f600\1\\/,;|-.'{\"", "a b", "\t", "\n"]
FOLDERS = ["a", "b c", "1", "../x", "", "é", 'x,"y"']
NA = ["NA", "-999"]


class Source(ABC):
    """The data of one case."""

    syntax: Syntax
    fields: list[Field]
    suffix: str
    bad_records: list[str] = []

    def __init__(self, dice: Dice, tidy: bool) -> None:
        self.dice, self.tidy = dice, tidy  # Tidy records have all their fields.
        self.size = dice.choice([0, 1, 3, 20, 20, 200, 200, 200, 1500, 4000])
        self.padding = "p" * (900 if self.size > 1000 else 1)  # Enough to spill.
        self.has_na = dice.chance(0.4)
        self.prefix = "k" * dice.choice([0, 0, 0, 7, 15, 64])
        self.pools = [[self.word() for _ in range(dice.choice([1, 3, 10, 100, 3000]))] for _ in "ab"]

    def word(self) -> str:
        dice = self.dice
        if dice.chance(0.2):
            return self.number()
        word = self.prefix + "".join(dice.choices(LETTERS, k=dice.choice([0, 1, 2, 3, 9]))).strip()
        return word + "x" if self.tidy and "," in word else word  # A decimal comma fails min and max.

    def number(self) -> str:
        dice = self.dice
        if dice.chance(0.1):
            return dice.choice(["", *NA] if self.has_na else [""])
        if dice.chance(min(0.3, 30 / (self.size + 1))):
            return dice.choice(NUMBERS)
        return str(dice.randint(-30, 300)) + dice.choice(["", "", ".5", ".25", ".10"])

    def texts(self) -> list[str]:
        """Returns a record's values: a partition, two words, two numbers, a folder and padding."""
        dice = self.dice
        words = map(dice.choice, self.pools)
        return [dice.choice("012"), *words, self.number(), self.number(), dice.choice(FOLDERS), self.padding]

    @abstractmethod
    def record(self) -> str: ...

    def records(self) -> list[str]:
        return [self.record() for _ in range(self.dice.randint(self.size // 2, self.size))]

    def file(self, may_differ: bool) -> tuple[list[str], list[str]]:
        """Returns a file's lines, and the records that they stand for."""
        records = self.records()
        return list(records), records

    def with_blanks(self, records: list[str]) -> list[str]:
        return [line for record in records for line in ([record, ""] if self.dice.chance(0.03) else [record])]


KINDS = ["partition", "any", "any", "number", "number", "folder"]


class TabSource(Source):
    syntax, suffix = Tabs(), "txt"
    fields = [Field(f"f{n}", (n,), kind) for n, kind in enumerate(KINDS[:5], 1)]

    def record(self) -> str:
        texts = [text.replace("\t", "").replace("\n", "") for text in self.texts()]
        return "\t".join(texts if self.tidy or self.dice.chance(0.9) else texts[: self.dice.randint(2, 5)])


class CsvSource(Source):
    syntax: Csv
    suffix = "csv"

    def __init__(self, dice: Dice, tidy: bool) -> None:
        super().__init__(dice, tidy)
        names = dice.sample(["city", "Item", "unit price", "a,b", "x:n", "2024", ".dot", "größe", "id", "n"], 7)
        self.syntax = Csv(dice.choice(",,,;\t|"), names)
        self.fields = [Field(name, (name,), kind) for name, kind in zip(names, KINDS)]
        self.bad_records = [self.syntax.sep.join("123456789")]

    def row(self, texts: list[str]) -> str:
        return self.syntax.sep.join(quoted(t) if self.dice.chance(0.1) else self.syntax.spell(t) for t in texts)

    def record(self) -> str:
        texts = self.texts()
        return self.row(texts if self.tidy or self.dice.chance(0.9) else texts[: self.dice.randint(2, 6)])

    def file(self, may_differ: bool) -> tuple[list[str], list[str]]:
        dice, ours = self.dice, self.syntax
        if not may_differ or dice.chance(0.5):
            records = self.records()
            return [ours.header, *self.with_blanks(records)], records
        order = dice.sample(range(7), 7)
        theirs = Csv(dice.choice(",;\t|"), [ours.names[n] for n in order])
        lines, records = [theirs.header], []
        for _ in range(self.size):
            texts = self.texts()
            spelt = list(map(theirs.spell, texts))
            lines.append(theirs.sep.join(spelt[n] for n in order))
            records.append(ours.sep.join(s if s != t else ours.spell(t) for s, t in zip(spelt, texts)))
        return lines, records


class JsonSource(Source):
    syntax, suffix = Json(), "jsonl"
    fields = [
        Field("part", ("part",), "partition"),
        Field("user.id", ("user", "id")),
        Field("v", ("v",)),
        Field("odd name", ("odd name",), "number"),
        Field("ns[1]", ("ns", 1), "number"),
        Field("tag", ("tag",), "folder"),
    ]
    bad_records = ['{"v":1', '{"v":1} x', '{"v":01}', '{"v":"\\q"}', "{'v':1}", '{"v":[1,]}', "[" * 1001 + "]" * 1001]

    def string(self, text: str) -> str:
        spelt = json.dumps(text, ensure_ascii=self.dice.chance(0.3))
        if self.dice.chance(0.1) and "\\" not in spelt:
            return spelt.replace("a", "\\u0061").replace("/", "\\/")
        return spelt

    def scalar(self, text: str) -> str:
        """Returns text as a string or, if it is one, mostly as a number."""
        try:
            is_number = type(json.loads(text)) in (int, float)
        except ValueError:
            is_number = False
        return text if is_number and self.dice.chance(0.8) else self.string(text)

    def array(self, items: list[str]) -> str:
        return "[" + self.dice.choice([",", ", "]).join(items) + "]"

    def object(self, pairs: list[tuple[str, str]]) -> str:
        dice = self.dice
        dice.shuffle(pairs)
        if pairs and dice.chance(0.1):
            pairs.insert(0, (dice.choice(pairs)[0], dice.choice(["7", '{"id":"hidden"}', "[1,2]"])))
        gap = dice.choice(["", "", "", " ", "\t"])
        return "{" + ",".join(f"{gap}{self.string(name)}{gap}:{gap}{value}" for name, value in pairs) + gap + "}"

    def value(self, depth: int = 0) -> str:
        dice = self.dice
        if depth < 3 and dice.chance(0.25):
            return self.array([self.value(depth + 1) for _ in range(dice.randrange(3))])
        if depth < 3 and dice.chance(0.25):
            return self.object(
                [(name, self.value(depth + 1)) for name in dice.sample(["a", "b", ""], dice.randrange(3))]
            )
        return dice.choice(["null", "true", "false", "1", "1.0", '"1"', '"a"', '"a\\u0000"', '""', "-1e400", "2e-400"])

    def record(self) -> str:
        dice = self.dice
        part, user, word, first, second, folder, padding = self.texts()
        pairs = [
            ("user", self.object([("id", self.scalar(user)), ("v", "0")])),
            ("v", self.value() if dice.chance(0.6) else self.scalar(word)),
            ("odd name", self.scalar(first) if dice.chance(0.95) else "null"),
            ("ns", self.array(['"]"', self.scalar(second)])),
            ("tag", self.string(folder) if dice.chance(0.8) else dice.choice(["null", "true", "1", "1.0"])),
        ]
        pairs = [pair for pair in pairs if self.tidy or dice.chance(0.9)]
        return self.object([*pairs, ("part", part), ("pad", f'"{padding}"')]) + dice.choice(["", "", "", " "])

    def file(self, may_differ: bool) -> tuple[list[str], list[str]]:
        records = self.records()
        return self.with_blanks(records), records
