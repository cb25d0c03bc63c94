"""DuckDB 1.5 as a peer, and as the judge of what a file holds."""

from pathlib import Path
from typing import Any

import duckdb

from .sql import DUCKDB_OFFLINE, duckdb_text

connection = duckdb.connect(config={"allow_unsigned_extensions": True})
connection.execute(DUCKDB_OFFLINE)


def sql(sql: str) -> list[Any]:
    return connection.execute(sql).fetchall()


def sql_on_dataset(sql: str, path: str) -> list[Any]:
    import libcol

    connection.register("t", libcol.dataset(path))
    return connection.execute(sql).fetchall()


def register_orc(path: Path, reader: str) -> None:
    import pyarrow.dataset

    if reader == "libcol":
        import libcol

        connection.register("t", pyarrow.RecordBatchReader.from_stream(libcol.scan(path)))
    else:
        connection.register("t", pyarrow.dataset.dataset(path, format="orc", partitioning="hive"))


def fingerprint(table: dict[str, Any], reader: str = "liborc", ordered_by: str = "") -> list[Any]:
    """The row count and a sum of row hashes, which any changed cell alters. With `ordered_by`,
    also how often that column steps backwards."""
    path = Path(table["path"])
    if path.suffix == ".orc":
        register_orc(path, reader)
        source = "t"
    elif path.suffix == ".parquet":
        source = f"read_parquet('{path / '*/*' if path.is_dir() else path}')"
    else:
        source = duckdb_text(**table)
    # Peers load an empty cell of text as null.
    cells = [
        f"coalesce(\"{name}\"::VARCHAR, '')" if kind == "string" else f'"{name}"::{kind}'
        for name, kind in table["columns"].items()
    ]
    steps = f"coalesce({ordered_by} < lag({ordered_by}) OVER (), false)" if ordered_by else "false"
    rows = f"SELECT hash({', '.join(cells) or '*COLUMNS(*)'}) h, {steps} back FROM {source}"
    return sql(f"SELECT count(*), sum(h), sum(back::INT) FROM ({rows})")
