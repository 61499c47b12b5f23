"""Input formats. Each writes rows as a file, and says which lines that file stands for."""

import csv
import io
import re
from dataclasses import dataclass
from typing import Callable, NamedTuple

from commands import BOM, lines_of
from model import Arg
from values import Dice


@dataclass
class Layout:
    """The settings that all the files of a case share."""

    sep: bytes  # between a row's fields
    step_sep: bytes  # the first step's --separator
    delimiter: bytes
    length: int


class Draft:
    """One file's rows, before they have a format."""

    def __init__(self, dice: Dice, layout: Layout, rows: list[list[bytes]]) -> None:
        self.dice, self.layout, self.rows = dice, layout, rows
        self.eol = dice.choice([b"\n", b"\n", b"\r\n"])
        self.bom = BOM if dice.chance(0.15) else b""

    def records(self) -> list[bytes]:
        records = [self.layout.sep.join(row) for row in self.rows]
        if records and records[0][:1] in (b"\xff", b"\xfe", b"\0"):
            records[0] = b"a" + records[0]  # Not the mark of UTF-16.
        return records

    def multiline_records(self) -> list[bytes]:
        return [record.replace(b"\r", b"\n") for record in self.records()]

    def body(self) -> bytes:
        """Returns the rows as lines, of which the last may have no end."""
        body = b"".join(record + self.eol for record in self.records())
        return body.removesuffix(self.eol) if self.dice.chance(0.3) else body


class File(NamedTuple):
    data: bytes
    lines: list[bytes]  # what its mapper reads or, for CSV, prints


def escaped(records: list[bytes]) -> list[bytes]:
    return [record.replace(b"\\", b"\\\\").replace(b"\n", b"\\n") for record in records]


def text_lines(body: bytes) -> list[bytes]:
    return lines_of(body.replace(b"\r\n", b"\n"))


def as_text(draft: Draft) -> File:
    body = draft.body()
    return File(draft.bom + body, text_lines(body))


def as_utf16(draft: Draft) -> File:
    text = draft.body().decode("latin-1").replace("\1", "\U0001f600")
    return File(("\ufeff" + text).encode(draft.dice.choice(["utf-16-le", "utf-16-be"])), text_lines(text.encode()))


def with_offsets(draft: Draft) -> File:
    body, start = draft.body(), len(draft.bom)
    offsets = [start] + [start + m.end() for m in re.finditer(b"\n", body)]
    lines = [b"%d%s%s" % (offset, draft.layout.step_sep, line) for offset, line in zip(offsets, text_lines(body))]
    return File((draft.bom if lines else b"") + body, lines)


def as_csv(draft: Draft) -> File:
    rows = [[f.replace(b"\r", b"\n").replace(b"\0", b"") for f in row] + [b"x"] for row in draft.rows]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["h1", "h2"], *([f.decode("latin-1") for f in r] for r in rows)])
    data = draft.bom + text.getvalue().encode("latin-1").replace(b"\n", draft.eol)
    if draft.dice.chance(0.3):
        data = data.removesuffix(draft.eol)
    return File(data, [b"\t".join(row).replace(b"\n", b"~") for row in rows])


def as_delimited(draft: Draft) -> File:
    delimiter = draft.layout.delimiter
    body = delimiter.join(draft.multiline_records()) + delimiter * draft.dice.randrange(2)
    cut = body.split(delimiter)
    return File(body, escaped(cut[:-1] if cut[-1] == b"" else cut))


def as_xml(draft: Draft) -> File:
    records = [b"<r>" + record + b"</r>" for record in draft.multiline_records()]
    return File(b"".join(draft.dice.choice([b"", b"\n", b"<", b"</r>", b"<r"]) + r for r in records), escaped(records))


def as_fixed(draft: Draft) -> File:
    length = draft.layout.length
    records = [(b"f" + record).ljust(length)[:length] for record in draft.multiline_records()]
    return File(b"".join(records), escaped(records))


def as_multiline(before: bytes, after: bytes = b"", header: bytes = b"") -> Callable[[Draft], File]:
    """Puts other lines around each of the rows' lines, which the format's unwrap takes away again."""

    def write(draft: Draft) -> File:
        lines = lines_of(b"".join(record + b"\n" for record in draft.records()))
        data = header + b"".join(before + line + b"\n" + after for line in lines)
        bare = b"".join(line + draft.eol for line in lines)
        return File(draft.bom + data.replace(b"\n", draft.eol), text_lines(bare))

    return write


class Format(NamedTuple):
    write: Callable[[Draft], File]
    args: Callable[[Layout], list[Arg]] = lambda _: []
    unwrap: str = ""  # a command before the mapper, which goes wrong if a record is cut


FORMATS = {
    "text": Format(as_text),
    "mixed": Format(as_text),  # Some of its files are CSV, and some have a mapper of their own.
    "utf-16": Format(as_utf16),
    "offsets": Format(with_offsets, lambda _: ["--with-offset"]),
    "delimited": Format(as_delimited, lambda layout: ["--record-delimiter", layout.delimiter.replace(b"\n", b"\\n")]),
    "xml": Format(as_xml, lambda _: ["--input-format", "xml", "--xml-begin", "<r>", "--xml-end", "</r>"]),
    "fixed": Format(as_fixed, lambda layout: ["--input-format", "fixed", "--record-length", str(layout.length)]),
    "record-start": Format(as_multiline(b"r\n "), lambda _: ["--record-start", "^r$"], "sed -n '/^r/{n;s/^ //p}'"),
    "record-lines": Format(as_multiline(b"\n", b"\n"), lambda _: ["--record-lines", "3"], "sed -n 2~3p"),
    "header": Format(as_multiline(b" ", header=b"#\n#h\n"), lambda _: ["--header-match", "^#"], "sed '1,2d;s/^ //'"),
    "fastq": Format(as_multiline(b"@", b"AC\n+\n@+\n"), unwrap="sed -n 1~4s/^@//p"),
}
