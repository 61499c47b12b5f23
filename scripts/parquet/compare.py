"""compare.py MRSTREAM FOLDER writes Parquet files in the folder, and fails if mrstream reads one wrongly."""

from __future__ import annotations

import base64
import filecmp
import functools
import itertools
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption

import model
import writers

MRSTREAM = os.path.abspath(sys.argv[1])

# Types that DuckDB spells as mrstream does.
SALES = """select i as n, ['Oslo', 'Washington, D.C.', 'a "b"', '', null][1 + i % 5] as city,
  ((hash(i) % 200000)::int * 0.01 - 50)::decimal(9, 2) as amount, date '2026-01-01' + (i % 3)::int as day,
  i % 2 = 0 as paid, (i % 64) / 8 as share, md5(i::text)::uuid as id, 2024 + i % 2 as year,
  if(i % 7 = 0, null, {name: 'u' || i % 11, tags: range(i % 3)}) as "user" from range(30000) t(i)"""


def job(*arguments: object) -> bytes:
    return subprocess.run([MRSTREAM, "run", "-q", *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def same(what: object, got: bytes, want: bytes) -> None:
    print(what, flush=True)
    if not want:
        sys.exit("there is nothing to compare")
    for number, (line, wanted) in enumerate(itertools.zip_longest(got.split(b"\n"), want.split(b"\n")), 1):
        if line != wanted:
            sys.exit(f"line {number} is\n{line!r}\nand should be\n{wanted!r}")


def refused(path: str, cause: str) -> None:
    print(path, flush=True)
    done = subprocess.run([MRSTREAM, "cat", path], capture_output=True, text=True)
    if done.returncode == 0 or path not in done.stderr or cause not in done.stderr:
        sys.exit(f"status {done.returncode}, and no word of {cause}: {done.stderr}")


def every_writer() -> None:
    table, expected = writers.seeded_table(3000), functools.cache(model.json_lines)
    for write in (writers.by_pyarrow, writers.by_duckdb, writers.by_spark):
        for path in list(write(table, Path.cwd())):
            same(path.name, job(path, "--split-size", "100K"), expected(writers.readable_twin(path)))


def variants() -> None:
    def in_order(lines: Iterable[str | bytes]) -> bytes:
        return "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in lines).encode()

    documents = writers.seeded_documents(3000)
    for path in writers.as_variants(documents, Path.cwd()):
        same(path.name, in_order(job(path).splitlines()), in_order(f'{{"v":{text}}}' for text in documents))


def like_duckdb(query: str, form: str, *arguments: str) -> None:
    duckdb.sql(f"copy ({query}) to 'want' (format {form})")
    got = job(*arguments, "--split-size", "100K")
    if form == "json":
        got = re.sub(rb'("amount":-?\d+\.\d)0', rb"\1", got)  # There, DuckDB spells a decimal as a double.
    same(" ".join(arguments), got, Path("want").read_bytes())


def jobs() -> None:
    duckdb.sql(f"copy ({SALES}) to 'sales.pq' (format parquet, row_group_size 4096)")
    duckdb.sql("create view sales as from read_parquet('sales.pq')")
    like_duckdb("from sales", "json", "sales.pq")
    like_duckdb("from sales order by amount desc, n", "json", "sales.pq", "--sort", "amount:r")
    like_duckdb("select {tags: user.tags} as user, n from sales where user is not null", "json",
                "sales.pq", "--columns", "user.tags,n", "-m", "grep -v null")  # fmt: skip
    like_duckdb('select user.name as "user.name", count(*) as count, sum(n)::bigint as n_sum from sales'
                " group by 1 order by 1 nulls first", "json",
                "sales.pq", "--key", "user.name", "-r", "@count,sum:n")  # fmt: skip
    like_duckdb("select * replace (to_json(user) as user) from sales", "csv", "sales.pq", "--rows", "csv")
    like_duckdb("select day, sum(amount) as amount_sum from sales group by 1 order by 1", "csv",
                "sales.pq", "--rows", "csv", "--key", "day", "-r", "@sum:amount")  # fmt: skip
    like_duckdb("select n, user.name from sales", "csv, header false, delim '\t'",
                "sales.pq", "--rows", "tsv", "--columns", "n,user.name")  # fmt: skip

    duckdb.sql(
        "copy (select n, city, day, year from sales) to 'by-duckdb' (format parquet, partition_by (city, day, year))"
    )
    pq.write_to_dataset(
        pq.read_table("sales.pq", columns=["n", "city", "day", "year"]), "by-pyarrow", ["city", "day", "year"]
    )
    for folder in ("by-duckdb", "by-pyarrow"):
        like_duckdb("select n, city, day, year from sales order by n", "json", folder, "--sort", "n")

    duckdb.sql("copy (select 'x' as extra, 'Cork' as city, -1 as n) to 'other.pq' (format parquet)")
    both = "from read_parquet(['other.pq', 'sales.pq'], union_by_name = true)"
    like_duckdb(f"select * replace (to_json(user) as user) {both}", "csv", "other.pq", "sales.pq", "--rows", "csv")


def many_row_groups() -> None:
    """The footer is longer than a task reads at once."""
    pq.write_table(pa.table({"n": range(20000)}), "many.parquet", row_group_size=7)
    same("many.parquet", job("many.parquet", "--split-size", "10K"), model.json_lines(Path("many.parquet")))


def duckdb_only_values() -> None:
    values = {
        "interval '14 months 3 days 4.005 seconds'": '"P14M3DT4.005S"',
        "'infinity'::date": '"Infinity"',
        "'-infinity'::timestamp": '"-Infinity"',
        "date '12345-01-02'": '"+12345-01-02"',
        "date '0002-03-04 (BC)'": '"-0001-03-04"',
        "time '24:00:00'": '"24:00:00.000000"',
        "timetz '01:02:03+00'": '"01:02:03.000000Z"',
        "timestamptz '1969-12-31 23:59:59.5+00'": '"1969-12-31T23:59:59.500000Z"',
        "[1, 2]::int[2]": "[1,2]",
        "[1::variant, -1.50, 0.5::float, date '2026-01-02', timestamp '2026-01-02 03:04:05', time '01:02:03',"
        " 'ab'::blob, uuid '00112233-4455-6677-8899-aabbccddeeff', -12345678901234567890.5]::variant": (
            '[1,-1.50,0.5,"2026-01-02","2026-01-02T03:04:05.000000","01:02:03.000000","YWI=",'
            '"00112233-4455-6677-8899-aabbccddeeff",-12345678901234567890.5]'
        ),
    }
    duckdb.sql(f"copy (select {', '.join(f'{value} as c{i}' for i, value in enumerate(values))}) to 'odd.parquet'")
    want = model.object_text([(f'"c{i}"', text) for i, text in enumerate(values.values())])
    same("odd.parquet", job("odd.parquet"), want.encode() + b"\n")


def large_row_groups() -> None:
    """One row group of 130 MB, which DuckDB writes in pages of up to 100 MB."""
    budget, allowed = 24, 24 + 32
    duckdb.sql("create table large as select i, repeat(md5(i::text), 4) as text from range(1000000) t(i)")
    duckdb.sql("copy large to 'want' (format json)")
    for codec in ("snappy", "zstd", "lz4", "uncompressed", "pyarrow"):
        if codec == "pyarrow":
            pq.write_table(pq.read_table("large.parquet"), "large.parquet", row_group_size=10**6)
        else:
            duckdb.sql(f"copy large to 'large.parquet' (compression {codec}, row_group_size 2000000)")
        # A child's peak starts at its parent's, so a small process stands in between.
        measure = "import os, sys; _, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); "
        measure += "print(used.ru_maxrss >> 10, file=sys.stderr); sys.exit(status != 0)"
        with open("got", "wb") as got:
            command = [sys.executable, "-c", measure, MRSTREAM, "cat", "large.parquet", "--memory", f"{budget}M"]
            done = subprocess.run(command, stdout=got, stderr=subprocess.PIPE, text=True)
        print(f"{codec}: {done.stderr.strip()} MiB", flush=True)
        if done.returncode != 0 or int(done.stderr) > allowed or not filecmp.cmp("got", "want", shallow=False):
            sys.exit(f"the rows are wrong, or they took over {allowed} MiB")


class OpenKeys(encryption.KmsClient):  # type: ignore[misc]
    def wrap_key(self, key: bytes, _name: str) -> bytes:
        return base64.b64encode(key)


def encrypted_files() -> None:
    table, factory = pa.table({"secret": [1], "open": [2]}), encryption.CryptoFactory(lambda _: OpenKeys())
    for path, readable_footer in (("closed.parquet", False), ("half.parquet", True)):
        how = encryption.EncryptionConfiguration("f", column_keys={"c": ["secret"]}, plaintext_footer=readable_footer)
        properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), how)
        pq.write_table(table, path, encryption_properties=properties)
        refused(path, "is encrypted")
    same("its open column", job("half.parquet", "--columns", "open"), b'{"open":2}\n')


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    for part in (jobs, many_row_groups, duckdb_only_values, encrypted_files, large_row_groups, every_writer, variants):
        print("--", part.__name__.replace("_", " "), flush=True)
        part()
