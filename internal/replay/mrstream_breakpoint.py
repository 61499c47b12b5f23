"""Python's breakpoint() under mrstream replay --debug, where stdin holds the records."""

import functools
import pdb  # noqa: T100
import sys
from pathlib import Path


@functools.lru_cache(maxsize=1)
def debugger() -> pdb.Pdb:
    terminal = Path("/dev/tty")
    try:
        return pdb.Pdb(stdin=terminal.open(), stdout=terminal.open("w", buffering=1))
    except OSError:
        sys.exit("breakpoint() needs a terminal, and mrstream replay --debug has none")


def stop(*_args: object, **_keywords: object) -> None:
    debugger().set_trace(sys._getframe(1))
