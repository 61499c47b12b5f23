"""Seeded differential tester for mrstream.

    python3 scripts/differential --bin PATH [--seed N] [--cases N] [--first N] [--keep DIR]

Each case is a random combination of inputs, formats, codecs, splits, steps, orders,
partitioners, scripts, built-in reducers and outputs. It is run twice, with different
-j and --memory. Both results must equal a model written from the docs, and each other
byte for byte. A mismatch prints one line that reproduces it, and the exit status is 1.
Needs Python 3.9 and GNU coreutils, sed and grep.

To cover a new feature, add to the file for its kind:

    model.py      what a step does: fields, order, partitions, built-in reducers
    commands.py   the scripts that cases run, each with its effect
    values.py     random fields and records
    inputs.py     input formats, and packers.py their codecs
    outputs.py    where the result goes, and how it is read back
    line_cases.py how all these are drawn and combined
    cases.py      splits, codecs, the cache and resources, for every case
    runner.py     runs the binary, and judges what it did

Cases with odd numbers are jobs on the fields of JSON Lines, CSV and tab-separated lines.
tables.py has those syntaxes, and the table_*.py files match the ones above.

A seed's cases depend on the order of the random draws, so a new draw changes them all.
"""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from line_cases import LineCase
from runner import Mismatch, check
from table_cases import TableCase
from values import Dice


def keep(folder: Path, to: Path, mismatch: Mismatch) -> None:
    shutil.copytree(folder, to, dirs_exist_ok=True)
    command = shlex.join(map(os.fsdecode, mismatch.command))
    (to / "cmd.sh").write_bytes(os.fsencode(f"cat stdin | LC_ALL=C {command}\n"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", required=True, type=os.path.abspath)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first case's number")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep each mismatch's files, and its cmd.sh")
    options = parser.parse_args()
    mismatches = 0
    seen: Counter[str] = Counter()
    for index in range(options.first, options.first + options.cases):
        dice = Dice(f"{options.seed}/{index}")
        case = TableCase(dice) if index % 2 else LineCase(dice)
        with tempfile.TemporaryDirectory(prefix="differential-") as folder:
            if mismatch := check(options.bin, case, Path(folder)):
                mismatches += 1
                again = f"--bin {shlex.quote(options.bin)} --seed {options.seed} --first {index} --cases 1 --keep kept"
                print(f"python3 {sys.argv[0]} {again}  # {mismatch.fault}", flush=True)
                if options.keep:
                    keep(Path(folder), options.keep / f"{options.seed}-{index}", mismatch)
        seen.update(case.tags)
    covered = ", ".join(f"{tag} {n}" for tag, n in sorted(seen.items()))
    print(f"{options.cases} cases, {mismatches} mismatches; {covered}")
    return 1 if mismatches else 0


if __name__ == "__main__":
    sys.exit(main())
