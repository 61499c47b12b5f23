"""What all random jobs have: files, a command line, and the result that a model expects."""

from __future__ import annotations

from abc import ABC, abstractmethod

from model import Arg
from outputs import Output, Result
from packers import ENCODERS
from table_outputs import TableOutput
from values import Dice


class Case(ABC):
    output: Output | TableOutput

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.files: dict[str, bytes] = {}
        self.stdin = b""
        self.args: list[Arg] = []
        self.tags: set[str] = set()
        self.input_bytes = self.records = 0

    @abstractmethod
    def expected(self) -> Result | None:
        """Returns None if the job must fail."""

    def compressed(self, data: bytes, piped: bool) -> tuple[bytes, str]:
        """Returns the data in none, one or two members of a codec, and the codec's suffix."""
        dice = self.dice
        suffix = dice.choice(list(ENCODERS)) if dice.chance(0.4) else ""
        if not suffix or piped and suffix == ".deflate":  # That one is known only by its name.
            return data, ""
        cut = dice.randint(0, len(data))
        self.tags.add(suffix)
        return b"".join(map(ENCODERS[suffix], [data[:cut], data[cut:]] if dice.chance(0.4) else [data])), suffix

    def add_splitting(self, tasks: int) -> None:
        size = ["--split-size", str(self.input_bytes // tasks + 1)]
        lines = ["--split-lines", str(self.records // tasks + 1)]
        ways = [[], size, size, size, lines, ["--whole-files"], ["--pack-files"], ["--pack-files", *size]]
        split = self.dice.choice(ways)
        self.args += split
        self.tags |= {arg for arg in split if arg.startswith("--")}

    def add_neutral_flags(self) -> None:
        """Adds flags that change where the result goes or what is redone, but none of its records."""
        flags = {"--cache": "cache"}  # The second run then finds the first one's results.
        if self.output.to_folder:
            flags["--suffix"] = ".txt"
        elif "--compress" not in self.args:
            flags["--output-file"] = "result"
        for flag, value in flags.items():
            if self.dice.chance(0.35):
                self.args += [flag, value]
                self.tags.add(flag)

    def draw_resources(self) -> dict[str, list[str]]:
        """Returns flags that must not change the result, each with its values."""
        dice = self.dice
        flags = {"-j": [str(dice.choice([1, 2, 3, 8, 32]))], "--memory": [dice.choice(["1M", "1M", "4M", "16M", "1G"])]}
        for flag, *values in (["--compress-spills"], ["--attempts", "2"], ["--tmp-dir", "tmp"], ["--speculate"]):
            if dice.chance(0.2) and flag not in self.args:
                flags[flag] = values
        return flags
