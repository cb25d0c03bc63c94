"""Polars as a peer. It holds prices as doubles, which it infers itself and is faster with."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import polars as pl

from .queries import MINUTE
from .tables import PRICE

TYPES: dict[str, Any] = {
    "bigint": pl.Int64,
    PRICE: pl.Float64,
    "double": pl.Float64,
    "date": pl.Date,
    "timestamp": pl.Datetime("us"),
    "string": pl.String,
}
col = pl.col
START, END = map(datetime.fromisoformat, MINUTE)

QUERIES: dict[str, Callable[[pl.LazyFrame, str], pl.LazyFrame]] = {
    "uuid-present": lambda t, user: t.filter(uuid=user).select(pl.len(), col("url").min()),
    "uuid-absent": lambda t, user: t.filter(uuid=user).select(pl.len()),
    "minute": lambda t, _: t.filter(col("s_time") >= START, col("s_time") < END).select(
        pl.len(), col("url").min()
    ),
    "hours": lambda t, _: t.filter(col("hour").is_between(12, 14)).select(pl.len()),
    "like": lambda t, _: t.select(col("url").str.contains("/ab", literal=True).sum()),
    "top": lambda t, _: (
        t.group_by("keywords").len().sort("len", "keywords", descending=[True, False]).head(10)
    ),
    "q6": lambda t, _: t.filter(
        col("l_shipdate").is_between(date(1994, 1, 1), date(1994, 12, 31)),
        col("l_discount").is_between(0.05, 0.07),
        col("l_quantity") < 24,
    ).select((col("l_extendedprice").cast(float) * col("l_discount").cast(float)).sum()),
    "shipmode": lambda t, _: (
        t.group_by("l_shipmode", y=col("l_shipdate").dt.year())
        .agg(col("l_extendedprice").sum())
        .sort("l_shipmode", "y")
    ),
    "stores": lambda t, _: t.select(pl.len(), col("price").sum()),
}


def read_text(table: dict[str, Any]) -> pl.LazyFrame:
    return pl.scan_csv(
        table["path"],
        separator="," if table["csv"] else "\t",
        quote_char='"' if table["csv"] else None,
        has_header=table["header"],
        schema={name: TYPES[kind] for name, kind in table["columns"].items()},
    )


def load(table: dict[str, Any], output: str, codec: Any, sort_by: str = "") -> None:
    rows = read_text(table).sort(sort_by) if sort_by else read_text(table)
    rows.sink_parquet(
        output, compression={"none": "uncompressed", "zlib": "gzip"}.get(codec, codec)
    )


def partition(table: dict[str, Any], output: str, by: str) -> None:
    read_text(table).collect().write_parquet(output, partition_by=by, compression="snappy")


def query(name: str, path: str, user: str, engine: Any) -> list[Any]:
    if path.endswith(".orc"):
        import libcol

        table = libcol.scan_polars(path)
    else:
        table = pl.scan_parquet(path)
    return QUERIES[name](table, user).collect(engine=engine).rows()


def export(path: str, output: str) -> None:
    pl.scan_parquet(path).sink_csv(output, separator="\t", datetime_format="%Y-%m-%d %H:%M:%S")
