"""Random records, whose fields repeat often enough to make groups."""

import random
import re

ODD = [b"", b"\0", b"\1", b"\2", b"\r", b"\xff", b"\xfe", b"\xc3", "é".encode()]
ODD += [b" ", b"\\", b".", b"/", b"%", b"_", b"-", b'"', b":", b","]
NUMBERS = b"0 -0 0.0 1 1.0 +1 01 1e0 10 1e1 1E+1 .5 0.50 5. -1 -1.50 -.5e-3 1e-60 1e60 -1e60".split()
NUMBERS += b"9007199254740993 9007199254740992".split()
NUMBERS += [b" 7", b"7 ", b"9" * 19, b"-" + b"9" * 19, b"9" * 60, b"1" + b"0" * 50, b"0." + b"0" * 55 + b"1"]


class Dice(random.Random):
    def chance(self, p: float) -> bool:
        return self.random() < p


class Values:
    """The data of one case: records of five fields, of which the last is a partition's number."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.sep = dice.choice([b"\t"] * 5 + [b",", b" ", b"::", b"|", "é".encode(), b"\1", b"aa"])
        self.tidy = dice.chance(0.55)  # Every record has all its fields, and numbers in the last three.
        self.size = dice.choice([0, 1, 3, 20, 20, 200, 200, 200, 2000, 2000, 2000, 30000])
        self.pools = [self.pool(n) for n in range(5)]
        self.has_long_record = False

    def word(self) -> bytes:
        dice = self.dice
        length = dice.choice([0, 1, 2, 3, 7, 8, 9, 17])
        return b"".join(dice.choice(ODD if dice.chance(0.25) else [b"a", b"b", b"c", b"1"]) for _ in range(length))

    def number(self) -> bytes:
        return self.dice.choice(NUMBERS) if self.dice.chance(0.4) else b"%d" % self.dice.randint(-300, 3000)

    def pool(self, n: int) -> list[bytes]:
        dice = self.dice
        count = dice.choice([1, 2, 5, 30, 400, 5000])
        if n == 4:
            return [b"0", b"1", b"2"]
        if n >= 2 or dice.chance(0.4):
            pool = [self.number() if self.tidy or dice.chance(0.9) else self.word() for _ in range(count)]
        else:
            prefix = b"k" * dice.choice([0, 0, 0, 7, 8, 15, 64, 300])
            pool = [prefix + self.word() for _ in range(count)]
        return [re.sub(b"[" + re.escape(self.sep) + b"]", b"", p) for p in pool] if self.tidy else pool

    def row(self, may_be_bad: bool) -> list[bytes]:
        dice = self.dice
        fields = [dice.choice(pool) for pool in self.pools]
        if dice.chance(min(0.02, 1.5 / (self.size + 1))):
            fields[dice.choice([0, 1])] += b"z" * dice.choice([4095, 65535, 65536, 70000, 300000, 1200000])
            self.has_long_record = True
        if may_be_bad and dice.chance(min(0.3, 1.5 / (self.size + 1))):
            fields[0] += b"BAD"
        if not self.tidy and dice.chance(0.2):
            fields = fields[: dice.randrange(5)]
        return fields

    def rows(self, may_be_bad: bool) -> list[list[bytes]]:
        """Returns the records of one file."""
        return [self.row(may_be_bad) for _ in range(self.dice.randint(self.size // 2, self.size))]
