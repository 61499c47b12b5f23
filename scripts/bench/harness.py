"""What the benchmarks share: seeded inputs, the binary, and timing a shell command."""

from __future__ import annotations

import os
import shlex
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


def shell(script: str) -> Cost:
    started = time.monotonic()
    child = subprocess.Popen(["bash", "-o", "pipefail", "-ec", script], cwd=HERE / "jobs", env=ENV)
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
    suffix = {"file": ".txt", "gzip": ".gz", "folder": ".d"}[layout]
    path = Path(tempfile.gettempdir(), "mrstream-race", f"{kind}-{megabytes}-{seed}{suffix}")
    quoted = shlex.quote(str(path))
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        store = {
            "file": f"cat >{quoted}.new",
            "gzip": f"gzip >{quoted}.new",
            "folder": f"{{ mkdir -p {quoted}.new; split -a 6 -C {megabytes * 10**6 // SMALL_FILES} - {quoted}.new/; }}",
        }[layout]
        shell(f"go run ../gen.go {kind} {megabytes} {seed} | {store}; mv {quoted}.new {quoted}")
    return quoted
