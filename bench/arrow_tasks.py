"""Arrow as a peer. It holds prices as doubles, which it infers itself and is faster with."""

import functools
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.orc
import pyarrow.parquet as pq

from .queries import MINUTE
from .tables import PRICE

TYPES = {
    "bigint": pa.int64(),
    PRICE: pa.float64(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("s"),
    "string": pa.string(),
}
col = pc.field
START, END = map(datetime.fromisoformat, MINUTE)


def rows_of(table: pa.Table) -> list[Any]:
    return [list(row.values()) for row in table.to_pylist()]


def count_and_first_url(t: ds.Dataset, condition: pc.Expression) -> list[Any]:
    urls = t.to_table(["url"], filter=condition)["url"]
    return [[len(urls), pc.min(urls).as_py()]]


def top(t: ds.Dataset, _: str) -> list[Any]:
    counts = t.to_table(["keywords"]).group_by("keywords").aggregate([([], "count_all")])
    order = [("count_all", "descending"), ("keywords", "ascending")]
    return rows_of(counts.take(pc.select_k_unstable(counts, 10, order)))


def q6(t: ds.Dataset, _: str) -> list[Any]:
    shipped, discount = col("l_shipdate"), col("l_discount").cast("double")
    condition = (shipped >= date(1994, 1, 1)) & (shipped < date(1995, 1, 1))
    condition &= (discount >= 0.045) & (discount <= 0.075) & (col("l_quantity").cast("double") < 24)
    revenue = t.to_table({"r": col("l_extendedprice") * discount}, filter=condition)["r"]
    return [[pc.sum(revenue).as_py()]]


def ship_mode(t: ds.Dataset, _: str) -> list[Any]:
    columns = {"m": col("l_shipmode"), "y": pc.year(col("l_shipdate")), "p": col("l_extendedprice")}
    sums = t.to_table(columns).group_by(["m", "y"]).aggregate([("p", "sum")])
    return rows_of(sums.sort_by([("m", "ascending"), ("y", "ascending")]))


QUERIES: dict[str, Callable[[ds.Dataset, str], list[Any]]] = {
    "uuid-present": lambda t, user: count_and_first_url(t, col("uuid") == user),
    "uuid-absent": lambda t, user: [[t.count_rows(col("uuid") == user)]],
    "minute": lambda t, _: count_and_first_url(t, (col("s_time") >= START) & (col("s_time") < END)),
    "hours": lambda t, _: [[t.count_rows((col("hour") >= 12) & (col("hour") <= 14))]],
    "like": lambda t, _: [[t.count_rows(pc.match_substring(col("url"), "/ab"))]],
    "top": top,
    "q6": q6,
    "shipmode": ship_mode,
}


def query(name: str, path: str, user: str) -> list[Any]:
    return QUERIES[name](ds.dataset(path), user)


def text_options(table: dict[str, Any], types: dict[str, pa.DataType]) -> dict[str, Any]:
    csv = table["csv"]
    return {
        "read_options": pa.csv.ReadOptions(
            column_names=list(table["columns"]), skip_rows=int(table["header"]), block_size=8 << 20
        ),
        "parse_options": pa.csv.ParseOptions(
            delimiter="," if csv else "\t", quote_char='"' if csv else False, newlines_in_values=csv
        ),
        "convert_options": pa.csv.ConvertOptions(
            column_types={name: types[kind] for name, kind in table["columns"].items()}
        ),
    }


def load(table: dict[str, Any], output: str, codec: str, streaming: bool) -> None:
    """Streaming overlaps parsing with writing; the other way parses on every core first."""
    options, codec = text_options(table, TYPES), {"zlib": "gzip"}.get(codec, codec)
    if not streaming:
        pq.write_table(pa.csv.read_csv(table["path"], **options), output, compression=codec)
        return
    batches = ds.dataset(table["path"], format=ds.CsvFileFormat(**options)).scanner().to_reader()
    with pq.ParquetWriter(output, batches.schema, compression=codec) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_orc(data: pa.Table, output: str, codec: str = "snappy") -> None:
    pa.orc.write_table(data, output, compression={"none": "uncompressed"}.get(codec, codec))


def text_to_orc(table: dict[str, Any], output: str, codec: str) -> None:
    types = TYPES | {PRICE: pa.decimal128(18, 2)}
    write_orc(pa.csv.read_csv(table["path"], **text_options(table, types)), output, codec)


def nested_to_orc(rows: int, output: str) -> None:
    """Orders, each with a list of item structs, a map of tags and a customer struct."""
    random = np.random.default_rng(1)

    def offsets(longest: int) -> Any:
        return np.concatenate([[0], random.integers(0, longest + 1, rows).cumsum()]).astype("i4")

    def labels(prefix: str, distinct: int, count: int) -> pa.Array:
        names = pa.array([f"{prefix}-{i}" for i in range(distinct)])
        return names.take(random.integers(0, distinct, count))

    items, tags = offsets(6), offsets(3)
    item = [labels("sku", 50_000, items[-1]), pa.array(random.integers(1, 20, items[-1]))]
    keys = pa.array(["source", "device", "region"]).take(
        np.arange(tags[-1]) - np.repeat(tags[:-1], np.diff(tags))
    )
    customer = [labels("city", 500, rows), pa.array(random.random(rows))]
    missing = pa.array(random.random(rows) < 0.1)
    columns = {
        "id": np.arange(rows),
        "items": pa.ListArray.from_arrays(
            items, pa.StructArray.from_arrays(item, ["sku", "count"])
        ),
        "tags": pa.MapArray.from_arrays(tags, keys, labels("tag", 30, tags[-1])),
        "customer": pa.StructArray.from_arrays(customer, ["city", "score"], mask=missing),
    }
    write_orc(pa.table(columns), output)


def decode(path: str) -> list[Any]:
    file = pa.orc.ORCFile(path)
    return [[sum(file.read_stripe(i).num_rows for i in range(file.nstripes))]]


def read_table(path: str, ours: bool) -> list[Any]:
    if not ours:
        return [[pa.orc.read_table(path).num_rows]]
    import libcol

    return [[pa.table(libcol.scan(path)).num_rows]]


@functools.cache
def held(path: str) -> pa.Table:
    return pa.orc.read_table(path)


def hold(path: str) -> None:
    held(path)


def write_table(path: str, output: str, ours: bool) -> None:
    if not ours:
        return write_orc(held(path), output)
    import libcol

    libcol.write(held(path), output)


def copy_orc(path: str, output: str) -> None:
    write_orc(pa.orc.read_table(path), output)
