"""Runs a case through the binary, and judges what it did."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from cases import Case
from model import Arg
from outputs import Result

MEMORY_ASKED = re.compile(rb"--memory (?:of )?(?:to )?(?:at least )?([0-9.]+ ?[KMG])[^-]*$")


class Run(NamedTuple):
    command: list[Arg]
    status: int
    stderr: bytes
    files: dict[bytes, bytes]  # those of the output; stdout or one file counts as a part


class Mismatch(NamedTuple):
    fault: str
    command: list[Arg]


def run_once(binary: str, case: Case, folder: Path, resources: dict[str, list[str]]) -> Run:
    for old in ("out", ".out.work", ".result.work", "tmp"):
        shutil.rmtree(folder / old, ignore_errors=True)
    (folder / "tmp").mkdir()
    result = folder / "result"
    result.unlink(missing_ok=True)
    command = [binary, "run", "-q", *case.args, *(a for flag, values in resources.items() for a in (flag, *values))]
    env = dict(os.environ, LC_ALL="C", TMPDIR=str(folder / "tmp"))
    done = subprocess.run(command, cwd=folder, env=env, input=case.stdin, capture_output=True, timeout=120, check=False)
    files = {b"part-00000": done.stdout}
    if "--output-file" in case.args:
        files = {b"part-00000": result.read_bytes()} if result.exists() else {}
    elif case.output.to_folder:
        out = folder / "out"
        files = {os.fsencode(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}
    return Run(command, done.returncode, done.stderr, files)


def run(binary: str, case: Case, folder: Path, resources: dict[str, list[str]]) -> Run:
    """Runs a case, with the least memory that mrstream asks for if it refuses the budget."""
    for _ in range(12):
        done = run_once(binary, case, folder, resources)
        asked = MEMORY_ASKED.search(done.stderr)
        if done.status == 0 or not asked:
            break
        resources["--memory"] = [asked[1].decode().replace(" ", "")]
    return done


def difference(got: Result, want: Result) -> str:
    place = min(p for p in {*got, *want} if got.get(p) != want.get(p))
    ours, theirs = (side.get(place, b"").split(b"\n") for side in (want, got))
    n = next((n for n, (a, b) in enumerate(zip(ours, theirs)) if a != b), min(len(ours), len(theirs)) - 1)
    return (
        f"part {place} line {n + 1}: got {theirs[n][:80]!r} of {len(theirs) - 1} lines, "
        f"expected {ours[n][:80]!r} of {len(ours) - 1}"
    )


def judge(case: Case, want: Result | None, done: Run, folder: Path) -> str:
    """Returns what is wrong with a run, or nothing."""
    if done.status not in (0, 1, 2) or b"goroutine " in done.stderr:
        return f"crashed with status {done.status}: {done.stderr[:300]!r}"
    if want is None:
        if done.status == 0:
            return "succeeded, but must fail"
        prints = not case.output.to_folder and "--output-file" not in case.args
        return "failed, but left an output" if done.files and not prints else ""
    if done.status:
        return f"exit status {done.status}: {done.stderr[-400:]!r}"
    if case.output.to_folder and done.files.get(b"_SUCCESS") != b"":
        return "no _SUCCESS"
    if left := os.listdir(folder / "tmp") + [name for name in os.listdir(folder) if name.startswith(".")]:
        return f"left {left}"
    got = case.output.actual(done.files)
    return "" if got == want else difference(got, want)


def check(binary: str, case: Case, folder: Path) -> Mismatch | None:
    for name, data in {**case.files, "stdin": case.stdin}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    case.add_neutral_flags()
    want = case.expected()
    case.tags.add("must fail" if want is None else "must succeed")
    earlier = None
    for resources in (case.draw_resources(), case.draw_resources()):
        try:
            done = run(binary, case, folder, resources)
        except subprocess.TimeoutExpired as error:
            return Mismatch("hangs", error.cmd)
        if fault := judge(case, want, done, folder):
            return Mismatch(fault, done.command)
        if want is not None and earlier not in (None, done.files):
            return Mismatch("other bytes with other -j and --memory", done.command)
        earlier = done.files
    return None
