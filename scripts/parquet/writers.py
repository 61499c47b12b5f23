"""Seeded Parquet files with every type, encoding and codec that pyarrow, DuckDB and Spark write.

As a command, it remakes the small ones in internal/format/parquet/testdata.
"""

from __future__ import annotations

import decimal
import functools
import random
import shutil
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import model

WORDS = ["", " ", "a", "a,b", 'say "x"', "two\nlines\r", "tab\t\\", "é\U0001f600", "\x01\x1f", "prefix-a", "prefix-ab"]
FLOATS = [0.0, -0.0, 1.0, 0.1, -2.5, 1e-7, 1e-5, 1e20, 1e21, 3e38, float("nan"), float("inf"), float("-inf")]


def seeded_table(rows: int) -> pa.Table:
    dice = random.Random(1)

    def between(low: int, high: int) -> Callable[[], int]:
        return lambda: dice.choice([low, high, 0, dice.randint(low, high), dice.randint(max(low, -99), 99)])

    def scaled(digits: int, scale: int) -> Callable[[], decimal.Decimal]:
        return lambda: decimal.Decimal(f"{between(1 - 10**digits, 10**digits - 1)()}e-{scale}")

    def maybe(make: Callable[[], Any]) -> Any:
        return None if dice.random() < 0.15 else make()

    def some(make: Callable[[], Any]) -> list[Any]:
        return [maybe(make) for _ in range(dice.choice([0, 1, 2, 5]))]

    def word() -> str:
        return dice.choice(WORDS) + dice.choice(["", "", str(dice.randrange(10**6))])

    def item() -> dict[str, Any]:
        return {"name": maybe(word), "sizes": maybe(lambda: some(between(0, 999)))}

    item_type = pa.struct([("name", pa.string()), ("sizes", pa.list_(pa.int32()))])
    columns: dict[str, tuple[pa.DataType, Callable[[], Any]]] = {
        "flag": (pa.bool_(), lambda: dice.random() < 0.5),
        "i8": (pa.int8(), between(-128, 127)),
        "i32": (pa.int32(), between(-(2**31), 2**31 - 1)),
        "i64": (pa.int64(), between(-(2**63), 2**63 - 1)),
        "u32": (pa.uint32(), between(0, 2**32 - 1)),
        "u64": (pa.uint64(), between(0, 2**64 - 1)),
        "f16": (pa.float16(), lambda: struct.unpack("e", dice.randbytes(2))[0]),
        "f32": (pa.float32(), lambda: dice.choice([*FLOATS, dice.random()])),
        "f64": (pa.float64(), lambda: dice.choice([*FLOATS, struct.unpack("d", dice.randbytes(8))[0]])),
        "d9": (pa.decimal128(9, 2), scaled(9, 2)),
        "d18": (pa.decimal128(18, 18), scaled(18, 18)),
        "d38": (pa.decimal128(38, 5), scaled(38, 5)),
        "d76": (pa.decimal256(76, 0), scaled(76, 0)),
        "day": (pa.date32(), between(-719162, 2932896)),
        "time_ms": (pa.time32("ms"), between(0, 86400 * 10**3 - 1)),
        "time_ns": (pa.time64("ns"), between(0, 86400 * 10**9 - 1)),
        "at_ms": (pa.timestamp("ms"), between(-(9 * 10**12), 9 * 10**12)),
        "at_us": (pa.timestamp("us", "UTC"), between(-(9 * 10**15), 9 * 10**15)),
        "at_ns": (pa.timestamp("ns"), between(-(9 * 10**18), 9 * 10**18)),
        "text": (pa.string(), word),
        "blob": (pa.binary(), lambda: dice.randbytes(dice.randrange(6))),
        "three": (pa.binary(3), lambda: dice.randbytes(3)),
        "uuid": (pa.uuid(), lambda: dice.randbytes(16)),
        "json": (pa.json_(), lambda: f'{{ "a":\n[1, {model.quote(word())}] }}'),
        "nothing": (pa.null(), lambda: None),
        "grid": (pa.list_(pa.list_(pa.int64())), lambda: some(lambda: some(between(0, 9)))),
        "items": (pa.list_(item_type), lambda: some(item)),
        "user": (pa.struct([("id", pa.int64()), ("best", item_type)]), lambda: {"id": 7, "best": maybe(item)}),
        "by_name": (pa.map_(pa.string(), item_type), lambda: [(f"k{i}\n", v) for i, v in enumerate(some(item))]),
        "by_number": (pa.map_(pa.int32(), pa.string()), lambda: list(enumerate(some(word)))),
    }
    table = pa.table(
        {name: pa.array([maybe(make) for _ in range(rows)], kind) for name, (kind, make) in columns.items()}
    )
    return table.add_column(0, pa.field("n", pa.int64(), nullable=False), pa.array(range(rows)))


def by_pyarrow(table: pa.Table, folder: Path) -> Iterator[Path]:
    def encoded(encoding: str, names: str) -> dict[str, str]:
        return dict.fromkeys(names.split(), encoding)

    deltas = encoded("DELTA_BINARY_PACKED", "n i8 i32 i64 u32 u64 day at_ns grid.list.element.list.element")
    deltas |= encoded("DELTA_BYTE_ARRAY", "text three d38") | encoded("RLE", "flag")
    deltas |= encoded("DELTA_LENGTH_BYTE_ARRAY", "blob items.list.element.name")
    split = encoded("BYTE_STREAM_SPLIT", "i32 i64 f16 f32 f64 three d38")
    variants: dict[str, dict[str, Any]] = {
        "snappy": {"compression": "snappy"},
        "none": {"compression": "none", "use_dictionary": False, "write_page_checksum": True},
        "gzip": {"compression": "gzip", "version": "2.6", "dictionary_pagesize_limit": 64},
        "brotli": {"compression": "brotli", "data_page_version": "2.0", "store_decimal_as_integer": True},
        "zstd": {"compression": "zstd", "data_page_version": "2.0", "use_dictionary": False, "column_encoding": deltas},
        "lz4": {"compression": "lz4", "use_dictionary": False, "column_encoding": split},
        "old": {"version": "1.0", "use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False},
        "indexed": {"write_page_index": True, "write_page_checksum": True, "data_page_version": "2.0"},
    }
    for name, options in variants.items():
        path = folder / f"pyarrow-{name}.parquet"
        pages = {"row_group_size": len(table) * 2 // 3, "data_page_size": len(table), "write_batch_size": 25}
        pq.write_table(table, path, store_schema=False, write_statistics=name == "indexed", **pages, **options)
        yield path


def by_duckdb(table: pa.Table, folder: Path) -> Iterator[Path]:
    session = duckdb.connect()
    session.register("seeded", table.drop_columns(["f16", "d76"]))
    query = "select *, (n % 2)::text::enum('0', '1') as parity, map {[n]: {x: n}} as by_list from seeded"
    for version in ("v1", "v2"):
        for codec in ("uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4"):
            path = folder / f"duckdb-{version}-{codec}.parquet"
            options = f"compression {codec}, parquet_version {version}, row_group_size 2048"
            session.execute(f"copy ({query}) to '{path}' ({options})")
            yield path


@functools.cache
def spark_session() -> Any:
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def save(frame: Any, path: Path, options: dict[str, str]) -> Path:
    folder = path.with_name("from-spark")
    frame.coalesce(1).write.options(**options).mode("overwrite").parquet(str(folder))
    return next(folder.glob("*.parquet")).rename(path)


def by_spark(table: pa.Table, folder: Path) -> Iterator[Path]:
    source = folder / "for-spark"
    pq.write_table(table.drop_columns("f16 d76 time_ms time_ns at_ns uuid json nothing".split()), source)
    spark = spark_session()
    variants = [("snappy", "v1"), ("lz4", "v2"), ("lz4", "legacy"), ("zstd", "v2"), ("gzip", "legacy")]
    for codec, style in [*variants, ("lz4_raw", "v1"), ("none", "v2")]:
        spark.conf.set("spark.sql.parquet.writeLegacyFormat", style == "legacy")
        options = {"compression": codec, "parquet.writer.version": style.replace("legacy", "v1")}
        frame = spark.read.parquet(str(source)).selectExpr("*", "array(n, n + 1) as pair", "array(struct(n)) as one")
        yield save(frame, folder / f"spark-{style}-{codec}.parquet", options)
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", False)


def seeded_documents(count: int) -> list[str]:
    """JSON that mostly has one shape, so that writers shred it."""
    dice = random.Random(2)

    def anything(depth: int) -> object:
        kind = dice.randrange(6 if depth < 3 else 4)
        if kind == 4:
            return [anything(depth + 1) for _ in range(dice.randrange(4))]
        if kind == 5:
            return {name: anything(depth + 1) for name in dice.sample(WORDS[1:], dice.randrange(4))}
        choices: list[list[object]] = [[None, True, False], [-1, 300, -70000, 2**40, 2.5], [*WORDS], ["long " * 20]]
        return dice.choice(choices[kind])

    def usually(value: object) -> object:
        return value if dice.random() < 0.8 else anything(1)

    def document(n: int) -> object:
        members = {"n": usually(n), "tags": usually([usually({"t": usually("x")}) for _ in range(n % 3)])}
        members[dice.choice(["n", "tags", "odd", "rare"])] = anything(1)
        return usually({name: value for name, value in members.items() if dice.random() < 0.9})

    return [model.compact(document(n)) for n in range(count)]


def as_variants(documents: list[str], folder: Path) -> Iterator[Path]:
    """Each file has the documents in the column v."""
    source, path = folder / "documents", folder / "variant-duckdb.parquet"
    pq.write_table(pa.table({"text": documents}), source)
    duckdb.sql(f"copy (select text::json::variant as v from read_parquet('{source}')) to '{path}'")
    yield path
    for name, schema in (("spark", ""), ("shredded", "n bigint, tags array<struct<t string>>")):
        spark_session().conf.set("spark.sql.variant.writeShredding.enabled", bool(schema))
        spark_session().conf.set("spark.sql.variant.forceShreddingSchemaForTest", schema)
        frame = spark_session().read.parquet(str(source)).selectExpr("parse_json(text) as v")
        yield save(frame, folder / f"variant-{name}.parquet", {"compression": "none"})


def readable_twin(path: Path) -> Path:
    """Returns a file with the same rows that pyarrow can read, as it cannot all that the others write."""
    writer = path.name.split("-")[0]
    return path if writer == "pyarrow" else path.with_name(f"{writer}-v1-snappy.parquet")


def write_fixtures(folder: Path) -> None:
    """NAME-*.parquet has the rows in NAME.jsonl, which pyarrow has read from it."""
    kept = {
        "types": "pyarrow-snappy pyarrow-none pyarrow-gzip pyarrow-brotli pyarrow-zstd pyarrow-lz4",
        "duckdb": "duckdb-v2-snappy",
        "spark": "spark-v2-lz4 spark-legacy-gzip",
    }
    table = seeded_table(40)
    with tempfile.TemporaryDirectory() as work:
        made = {path.stem: path for by in (by_pyarrow, by_duckdb, by_spark) for path in by(table, Path(work))}
        for name, stems in kept.items():
            (folder / f"{name}.jsonl").write_bytes(model.json_lines(readable_twin(made[stems.split()[0]])))
            for stem in stems.split():
                shutil.copy(made[stem], folder / f"{name}-{stem.split('-', 1)[1]}.parquet")
        documents = seeded_documents(60)
        (folder / "variants").mkdir(exist_ok=True)
        (folder / "variants/rows.jsonl").write_text("".join(f'{{"v":{text}}}\n' for text in documents))
        for path in as_variants(documents, Path(work)):
            shutil.copy(path, folder / "variants" / path.name.removeprefix("variant-"))
    with pq.ParquetWriter(folder / "groups.parquet", pa.schema([("n", pa.int64())]), store_schema=False) as writer:
        first = 0
        for size in (1, 30, 0, 2, 200, 1, 1, 66):
            writer.write_table(pa.table({"n": pa.array(range(first, first + size), pa.int64())}))
            first += size
    long = pa.table({"n": [1, 2, 3], "text": ["a", 'é"' * 100_000, "c"], "list": [[], ["x,"] * 50_000, None]})
    pq.write_table(long, folder / "long.parquet", compression="zstd", store_schema=False, write_statistics=False)


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
