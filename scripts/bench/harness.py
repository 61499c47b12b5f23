"""What the benchmarks share: seeded inputs, the binary, timing a shell command, and printing figures."""

from __future__ import annotations

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"} | {"LC_ALL": "C"}
ALLOWANCE_MIB = 32
SMALL_FILES = 20_000


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mib: float


@dataclass(frozen=True)
class Figure:
    """A median, and the least and the most of its rounds."""

    median: float
    least: float
    most: float


def median(rounds: list[float]) -> Figure:
    return Figure(statistics.median(rounds), min(rounds), max(rounds))


def ratio(above: list[float], below: list[float]) -> Figure:
    """Returns the ratio of the medians, with the range of each round's own ratio."""
    rounds = [a / b for a, b in zip(above, below)]
    return Figure(statistics.median(above) / statistics.median(below), min(rounds), max(rounds))


def print_row(workload: str, row: dict[str, Figure | float], as_json: bool) -> None:
    fields: dict[str, object] = {"workload": workload}
    words = []
    for column, value in row.items():
        if isinstance(value, Figure):
            fields |= {column: value.median, f"{column}_range": [value.least, value.most]}
            words.append(f"{column} {value.median:.2f} ({value.least:.2f}-{value.most:.2f})")
        else:
            fields[column] = value
            words.append(f"{column} {value:.1f}")
    print(json.dumps(fields) if as_json else f"{workload:16} {'  '.join(words)}", flush=True)


def start(script: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(["bash", "-o", "pipefail", "-ec", script], cwd=HERE / "jobs", env=ENV)


def shell(script: str) -> Cost:
    started = time.monotonic()
    child = start(script)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {script}")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def build(folder: str) -> str:
    """Builds mrstream from this checkout, and returns its path."""
    binary = f"{folder}/mrstream"
    shell(f"CGO_ENABLED=0 go build -o {shlex.quote(binary)} ../../../cmd/mrstream")
    return binary


def generate(kind: str, megabytes: int, seed: int, layout: str = "file") -> str:
    """Returns the input's path, quoted for the shell. Inputs are kept for the next run."""
    suffix = {"file": ".txt", "gzip": ".gz", "bgzip": "-members.gz", "zstd": "-frames.zst", "folder": ".d"}[layout]
    path = Path(tempfile.gettempdir(), "mrstream-race", f"{kind}-{megabytes}-{seed}{suffix}")
    quoted = shlex.quote(str(path))
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        store = {
            "file": f"cat >{quoted}.new",
            "gzip": f"gzip >{quoted}.new",
            "bgzip": f"bgzip >{quoted}.new",
            "zstd": f"split -b 1M --filter 'zstd -qc' >{quoted}.new",
            "folder": f"{{ mkdir -p {quoted}.new; split -a 6 -C {megabytes * 10**6 // SMALL_FILES} - {quoted}.new/; }}",
        }[layout]
        shell(f"go run ../gen.go {kind} {megabytes} {seed} | {store}; mv {quoted}.new {quoted}")
    return quoted
