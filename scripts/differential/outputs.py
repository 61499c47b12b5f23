"""Where a job's result goes: what should be there, and what is."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass

from model import Arg, JobFails, Step
from packers import DECODERS

# A result has the bytes for each folder and part number.
Result = dict[tuple[bytes, int], bytes]


def folder_name(value: bytes) -> bytes:
    if not value:
        return b"%empty"
    text, out = value.decode("utf-8", "surrogateescape"), []
    for i, c in enumerate(text):
        plain = c.isalpha() or c.isdecimal() or c in "=+@" or c in "_-" and i > 0 or c in ". " and 0 < i < len(text) - 1
        raw = c.encode("utf-8", "surrogateescape")
        out.append(raw if plain else b"".join(b"%%%02X" % byte for byte in raw))
    name = b"".join(out)
    return name if len(name) <= 255 else b"%~" + hashlib.sha256(value).hexdigest()[:32].encode()


@dataclass
class Output:
    last: Step
    to_folder: bool
    route: int | None
    compress: str | None

    def args(self) -> list[Arg]:
        args: list[Arg] = ["-o", "out", "--no-sync"] if self.to_folder else []
        args += ["--route-by", str(self.route)] if self.route else []
        args += ["--compress", self.compress] if self.compress else []
        return args

    def number(self, part: int) -> int:
        """Returns 0 for all parts where their boundaries are not modelled."""
        return part if self.to_folder and self.last.shuffles and self.last.partition != "range" else 0

    def routed(self, line: bytes) -> tuple[bytes, bytes]:
        """Returns a line's folder, and what is written there."""
        if not self.route:
            return b"", line
        fields = line.split(self.last.sep)
        if len(fields) < self.route:
            raise JobFails("no field to route by")
        value = fields.pop(self.route - 1)
        if len(fields) < self.route:
            value = value.removesuffix(b"\r")  # As for CRLF.
        return folder_name(value), self.last.sep.join(fields)

    def expected(self, parts: list[list[bytes]]) -> Result:
        lines: dict[tuple[bytes, int], list[bytes]] = {}
        for n, part in enumerate(parts):
            for folder, line in map(self.routed, part):
                lines.setdefault((folder, self.number(n)), []).append(line + b"\n")
        return {place: b"".join(some) for place, some in lines.items()}

    def actual(self, files: dict[bytes, bytes]) -> Result:
        result: Result = {}
        for name, data in sorted(files.items()):
            folder, base = os.path.split(name)
            if base.startswith(b"part-"):
                # Of a name that was cut short, only the digest is compared.
                place = (folder[max(0, folder.find(b"%~")) :], self.number(int(base[5:10])))
                result[place] = result.get(place, b"") + (DECODERS[self.compress](data) if self.compress else data)
        return {place: data for place, data in result.items() if data}
