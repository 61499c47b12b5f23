"""Estimates, on a machine with few cores, how much of a job is serial.

The job runs once more, set up as for 16 cores, and its runnable threads are counted every few
milliseconds, scripts included. The system shares the cores evenly among those threads, so work that
is done while n are runnable would take 1/n of its processor time on 16 cores, or 1/16 for more.
Time with none runnable stays as it is. The sum is the time on 16 cores, and the serial share is the
one for which Amdahl's law gives that speed-up over one core.

Both are limits, not timings: they assume that 16 cores never wait for memory or for a lock in the kernel.
"""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path

from harness import CORES, start

MANY = 16
PAUSE = 0.002


def status(path: str) -> list[bytes]:
    """Returns the fields of a stat file from the state on, or none if the thread has ended."""
    try:
        return Path(path).read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []


class Family:
    """A process and its descendants."""

    def __init__(self, root: int) -> None:
        self.members = {root}
        self.seen = {root}

    def count_runnable(self) -> int:
        alive = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        for pid in sorted(alive - self.seen):
            fields = status(f"/proc/{pid}/stat")
            if fields and int(fields[1]) in self.members:
                self.members.add(pid)
        self.seen = alive
        self.members &= alive
        return sum(runnable_threads(pid) for pid in self.members)


def runnable_threads(pid: int) -> int:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return 0
    return sum(status(f"/proc/{pid}/task/{thread}/stat")[:1] == [b"R"] for thread in threads)


def estimate(script: str) -> dict[str, float]:
    """Runs a job that has --jobs MANY, and returns its serial share in percent and its speed-up."""
    child = start(f"export GOMAXPROCS={MANY}; {script}")
    family = Family(child.pid)
    on_one = on_many = 0.0
    before = time.monotonic()
    while True:
        time.sleep(PAUSE)
        runnable = max(1, family.count_runnable())
        now = time.monotonic()
        work, before = (now - before) * min(runnable, CORES), now
        on_one += work
        on_many += work / min(runnable, MANY)
        if child.poll() is not None:
            break
    if child.returncode:
        sys.exit(f"failed: {script}")
    speedup = on_one / on_many
    return {"serial_percent": 100 * (MANY / speedup - 1) / (MANY - 1), f"speedup_{MANY}": speedup}
