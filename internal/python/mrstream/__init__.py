"""Run mrstream jobs from Python: report = mrstream.run(["logs", "-r", "@count", "-o", "out"])."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

__all__ = ["Error", "run"]

# A job that is told to stop saves its work and cancels its tasks on a cluster. After this long it is killed.
_SECONDS_TO_STOP = 60
_KEPT_LINES = 20


class Error(Exception):
    """A job that was refused, failed or was stopped. Its text is mrstream's own message.

    exit_status is that of `mrstream run`, and report is None if no task ran. input says what the
    failed task read, command is its script, and stderr that script's last lines. Those three are
    empty where they don't apply.
    """

    # With defaults, pickle can make one from the message alone, and then restores the attributes.
    def __init__(self, message: str, exit_status: int = 1, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        failure = (report or {}).get("failure", {})
        self.exit_status = exit_status
        self.report = report
        self.command: str = failure.get("command", "")
        self.input: str = failure.get("input", "")
        self.stderr: str = "\n".join(failure.get("stderr", []))


def run(args: Sequence[str | os.PathLike[str]]) -> dict[str, Any]:
    """Run `mrstream run` with these arguments, and return its JSON report. Raise Error unless it succeeds.

    The job shares this process's stdin and stdout, and its messages go to sys.stderr. An exception
    during the wait, such as KeyboardInterrupt or a time-out, stops the job and is then raised again.
    """
    if isinstance(args, (str, bytes, os.PathLike)):
        raise TypeError("mrstream.run takes a list of arguments; shlex.split makes one from a string")
    words = [_word(arg) for arg in args]
    with tempfile.TemporaryDirectory(prefix=".mrstream-report-") as folder:
        file = Path(folder, "report.json")
        # --report goes first, since a -- or a flag without its value would swallow it at the end.
        status, last_lines = _wait_for([_program(), "run", "--report", str(file), *words])
        report: dict[str, Any] | None = json.loads(file.read_bytes()) if file.exists() else None
    if status == 0 and report is not None:
        return report
    if status < 0:
        raise Error(f"mrstream was killed by signal {-status}", 128 - status, report)
    message = (report or {}).get("error") or _last_message(last_lines)
    raise Error(message or f"mrstream exited with status {status} and wrote no report", status, report)


def _word(arg: str | os.PathLike[str]) -> str:
    if not isinstance(arg, (str, bytes, os.PathLike)):
        raise TypeError(f"mrstream.run takes strings and paths, and {arg!r} is neither; pass it through str()")
    word = os.fsdecode(arg)
    # pathlib drops the ./ that keeps a name like -x from being a flag.
    return "./" + word if isinstance(arg, os.PathLike) and word.startswith("-") else word


def _program() -> str:
    """Return the program that was installed with this package, whatever PATH holds."""
    for file in metadata.files("mrstream") or []:
        if file.name == "mrstream":
            return str(file.locate())
    raise FileNotFoundError("the mrstream program is not where its installer recorded it; install the wheel again")


def _wait_for(command: list[str]) -> tuple[int, Sequence[str]]:
    """Run the command, and return its exit status and the last lines of its stderr."""
    last_lines: deque[str] = deque(maxlen=_KEPT_LINES)
    print(end="", flush=True)  # What the caller has printed comes before the job's output.
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", errors="replace") as job:
        try:
            # Through sys.stderr, since that is what Airflow and notebooks show.
            for line in job.stderr or ():
                last_lines.append(line)
                print(line, end="", file=sys.stderr, flush=True)
            return job.wait(), last_lines
        except BaseException:
            _stop(job)
            raise


def _stop(job: subprocess.Popen[str]) -> None:
    job.terminate()
    try:
        print(job.communicate(timeout=_SECONDS_TO_STOP)[1], end="", file=sys.stderr, flush=True)
    except subprocess.TimeoutExpired:
        pass  # The caller is to see its own exception.
    finally:
        job.kill()


def _last_message(lines: Sequence[str]) -> str:
    """Return the error that ends mrstream's stderr, without the notes and warnings before it."""
    return "".join(["\n", *lines]).rpartition("\nmrstream: ")[2].strip()
