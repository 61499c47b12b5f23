"""Has DuckDB and pyarrow read the Parquet that mrstream writes. Usage: written.py MRSTREAM EMPTY-FOLDER."""

from __future__ import annotations

import filecmp
import json
import os
import random
import sys
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import model
import writers
from compare import SALES, job, same


def equal(what: str, got: object, want: object) -> None:
    print(what, flush=True)
    if got != want:
        sys.exit(f"got\n{got!r:.2000}\nand want\n{want!r:.2000}")


def rows(query: str) -> list[Any]:
    return list(duckdb.sql(query).fetchall())


def same_for_duckdb(got: str, want: str) -> None:
    equal(f"DuckDB's types of {got}", rows(f"describe {got}"), rows(f"describe {want}"))
    equal("and its values", rows(f"select count(*) from ({got} except all {want})"), [(0,)])
    equal("and their count", rows(f"select count(*) from ({got})"), rows(f"select count(*) from ({want})"))


def kept_types() -> None:
    table = writers.seeded_table(3000)
    pq.write_table(table, "all.parquet", store_schema=False)
    job("all.parquet", "--random-order", 1, "--then", "--sort", "n", "--output-file", "kept.parquet")
    equal("pyarrow's types", pq.read_schema("kept.parquet"), pq.read_schema("all.parquet"))
    same("pyarrow's values", model.json_lines(Path("kept.parquet")), model.json_lines(Path("all.parquet")))
    compact = "select * replace (json(json) as json) from"
    same_for_duckdb(f"{compact} 'kept.parquet'", f"{compact} 'all.parquet'")

    ours, theirs = (pq.read_metadata(path).row_group(0) for path in ("kept.parquet", "all.parquet"))
    columns = [(ours.column(i), theirs.column(i)) for i in range(ours.num_columns)]
    equal("the codec", {got.compression for got, _ in columns}, {"ZSTD"})
    for got, want in columns:
        # mrstream gives no bounds for JSON, or where there is a NaN.
        if got.path_in_schema not in ("f16", "f32", "f64", "json", "nothing"):
            equal(f"statistics of {got.path_in_schema}", summary(got.statistics), summary(want.statistics))


def summary(statistics: Any) -> tuple[object, ...]:
    """Gives decimals as numbers, since pyarrow stores them in another way, and all else as it is stored."""
    if statistics.logical_type.type == "DECIMAL":
        return statistics.null_count, statistics.min, statistics.max
    return statistics.null_count, statistics.min_raw, statistics.max_raw


def declared_types() -> None:
    schema = (
        "n:long,city:string,amount:decimal(9,2),day:date,paid:boolean,share:double,id:uuid,year:long,"
        "user:struct<name:string,tags:list<long>>,at:timestamp"
    )
    duckdb.sql(f"create table sales as select *, day + interval (n) millisecond as at from ({SALES})")
    duckdb.sql("copy sales to 'sales.jsonl'")
    duckdb.sql("""copy (select * replace (to_json("user") as "user") from sales) to 'sales.csv'""")
    job("sales.jsonl", "-m", "cat", "--schema", schema, "--output-file", "json.parquet")
    same_for_duckdb("from 'json.parquet'", "from sales")
    equal("pyarrow's values", pq.read_table("json.parquet").to_pylist()[-1]["amount"], rows("from sales")[-1][2])
    as_parts = ("--output-format", "parquet", "--part-size", "1M", "-o")
    job("sales.csv", "--keep-header", "--schema", schema, *as_parts, "sized")
    same_for_duckdb("from 'sized/*.parquet'", "from sales")


def partitions() -> None:
    values = ["plain", "a/b", "x=y", "50%", "a b", "a+b", "é", "null", "NULL", "_x", "end.", "", None]
    pq.write_table(pa.table({"n": range(len(values)), "dt": values}), "odd.parquet")
    job("odd.parquet", "--route-by", "dt", "--output-format", "parquet", "-o", "hive")
    equal("the files' columns", pq.read_schema("hive/dt=plain/part-00000.parquet").names, ["n"])
    equal("DuckDB's values", rows("from 'hive/*/*.parquet' order by n"), list(enumerate(values)))
    read = pq.read_table("hive", partitioning="hive").to_pylist()
    equal("pyarrow's values", {row["n"]: row["dt"] for row in read}, dict(enumerate(values)))
    job("json.parquet", "--route-by", "day", "--output-format", "parquet", "-o", "days")
    same_for_duckdb("select n, day from 'days/*/*.parquet'", "select n, day from sales")


def many_row_groups() -> None:
    dice, count = random.Random(1), 100_000
    with open("large.jsonl", "w") as file:
        for n in range(count):
            text = f"{n:06} " + "é" * 40 + dice.randbytes(300).hex()
            many = list(range(200_000 if n == 5 else n % 3))
            print(json.dumps({"n": n, "text": text, "many": many, "x": n / 4}), file=file)
    schema = ("large.jsonl", "--schema", "n:long,text:string,many:list<long>,x:double", "--output-file")
    job(*schema, "large.parquet")
    job(*schema, "small.parquet", "-j", 1, "--memory", "40M", "--split-size", "7M")
    equal("the bytes under another budget", filecmp.cmp("large.parquet", "small.parquet", shallow=False), True)
    same_for_duckdb("from 'large.parquet'", "from 'large.jsonl'")
    file_ = pq.ParquetFile("large.parquet")
    equal("several row groups", file_.num_row_groups > 4, True)
    for i in range(file_.num_row_groups):
        group, table = file_.metadata.row_group(i), file_.read_row_group(i)
        numbers, texts, floats = (group.column(c).statistics for c in (0, 1, 3))
        least, most = pc.min_max(table["text"]).as_py().values()
        equal(f"bounds of group {i}", (numbers.min, floats.max), (table["n"][0].as_py(), table["x"][-1].as_py()))
        equal("and of its long strings", texts.min <= least <= most <= texts.max, True)
    wanted = rows("select text from 'large.jsonl' where n = 99999")[0][0]
    equal("a filter", rows(f"select n from 'large.parquet' where text = '{wanted}'"), [(99999,)])


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    for part in (kept_types, declared_types, partitions, many_row_groups):
        print("--", part.__name__.replace("_", " "), flush=True)
        part()
