"""What docs/formats.md says that mrstream prints for a Parquet file, worked out from pyarrow's reading of it."""

from __future__ import annotations

import base64
import datetime
import decimal
import json
import math
import struct
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

DECIMALS = {"ms": 3, "us": 6, "ns": 9}


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def float_text(value: float, bits: int) -> str:
    if not math.isfinite(value):
        return quote(json.dumps(value))
    if bits < 64:
        exact = struct.pack("f", value)
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next(near for near in shorter if abs(near) < 3.40282356e38 and struct.pack("f", near) == exact)
    if value and not 1e-6 <= abs(value) < 1e21:
        return repr(value)
    text = format(decimal.Decimal(repr(value)), "f")
    return text if "." in text else text + ".0"


def date_text(days: int) -> str:
    return (datetime.date(1970, 1, 1) + datetime.timedelta(days)).isoformat()


def time_text(ticks: int, decimals: int) -> str:
    seconds, fraction = divmod(ticks, 10**decimals)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:0{decimals}}"


def timestamp_text(ticks: int, kind: pa.TimestampType) -> str:
    days, ticks = divmod(ticks, 86400 * 10 ** DECIMALS[kind.unit])
    return f"{date_text(days)}T{time_text(ticks, DECIMALS[kind.unit])}{'Z' if kind.tz else ''}"


def key_text(key: pa.Scalar) -> str:
    text = json_text(key)
    return text if text.startswith('"') else quote(text)


def object_text(members: list[tuple[str, str]]) -> str:
    return "{" + ",".join(f"{name}:{value}" for name, value in members) + "}"


RULES: list[tuple[Callable[[Any], bool], Callable[[Any], str]]] = [
    (pa.types.is_dictionary, lambda v: json_text(v.value)),
    (pa.types.is_struct, lambda v: object_text([(quote(name), json_text(v[name])) for name in v])),
    (pa.types.is_map, lambda v: object_text([(key_text(pair[0]), json_text(pair[1])) for pair in v.values])),
    (pa.types.is_nested, lambda v: "[" + ",".join(map(json_text, v.values)) + "]"),
    (pa.types.is_floating, lambda v: float_text(float(v.as_py()), v.type.bit_width)),
    (pa.types.is_decimal, lambda v: format(v.as_py(), "f")),
    (pa.types.is_date, lambda v: quote(date_text(v.value))),
    (pa.types.is_time, lambda v: quote(time_text(v.value, DECIMALS[v.type.unit]))),
    (pa.types.is_timestamp, lambda v: quote(timestamp_text(v.value, v.type))),
    (lambda kind: kind == pa.json_(), lambda v: compact(json.loads(v.as_py()))),
]


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def json_text(value: pa.Scalar) -> str:
    if not value.is_valid:
        return "null"
    for applies, text in RULES:
        if applies(value.type):
            return text(value)
    plain = value.as_py()
    if isinstance(plain, bytes):
        plain = base64.b64encode(plain).decode()
    return compact(str(plain) if isinstance(plain, uuid.UUID) else plain)


def json_lines(path: Path) -> bytes:
    table = pq.ParquetFile(path, arrow_extensions_enabled=True).read()
    columns = [[(quote(name), json_text(value)) for value in table[name]] for name in table.column_names]
    return "".join(object_text(list(row)) + "\n" for row in zip(*columns, strict=True)).encode()
