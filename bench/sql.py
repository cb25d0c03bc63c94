"""The peers that speak SQL: how to start each, and how each names a file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .contenders import PYTHON_WORKER, Worker, request
from .place import ROOT
from .tables import PRICE, Table

NODE_WORKER = ["node", str(ROOT / "bench/node_worker.cjs")]
DUCKDB_OFFLINE = "SET autoinstall_known_extensions = false"


def duckdb_text(path: object, columns: dict[str, str], csv: bool, header: bool) -> str:
    dialect = "delim=',', quote='\"', escape='\"'" if csv else "delim='\t', quote=''"
    return f"read_csv('{path}', {dialect}, header={header}, auto_detect=false, columns={columns})"


@dataclass(frozen=True)
class SqlPeer(ABC):
    name: str
    command: Sequence[str]

    @abstractmethod
    def settings(self, threads: int) -> list[str]: ...
    @abstractmethod
    def text(self, table: Table, path: Path) -> str: ...
    @abstractmethod
    def parquet(self, path: Path) -> str: ...
    @abstractmethod
    def to_parquet(self, select: str, path: Path, codec: str, bloom: bool = False) -> str: ...
    @abstractmethod
    def to_tsv(self, select: str, path: Path) -> str: ...

    def worker(self, statements: Sequence[str], threads: int, **options: Any) -> Worker:
        return Worker(
            name=self.name,
            command=self.command,
            threads=threads,
            setup=[request("duckdb_sql", sql=sql) for sql in self.settings(threads)],
            ways=[request("duckdb_sql", sql=sql) for sql in statements],
            **options,
        )


class DuckDB(SqlPeer):
    def settings(self, threads: int) -> list[str]:
        return [DUCKDB_OFFLINE, f"SET threads = {threads}", "SET parquet_metadata_cache = true"]

    def text(self, table: Table, path: Path) -> str:
        return duckdb_text(path, table.columns, table.csv, table.header)

    def parquet(self, path: Path) -> str:
        return f"read_parquet('{path}')"

    def to_parquet(self, select: str, path: Path, codec: str, bloom: bool = False) -> str:
        codec = {"none": "uncompressed", "zlib": "gzip"}.get(codec, codec)
        # It writes a bloom filter only for a column that it has given a dictionary.
        more = ", DICTIONARY_SIZE_LIMIT 1000000, BLOOM_FILTER_FALSE_POSITIVE_RATIO 0.01"
        return f"COPY ({select}) TO '{path}' (FORMAT parquet, CODEC {codec}{more * bloom})"

    def to_tsv(self, select: str, path: Path) -> str:
        return f"COPY ({select}) TO '{path}' (FORMAT csv, DELIMITER '\t')"


class ClickHouse(SqlPeer):
    TYPES = {
        "bigint": "Int64",
        PRICE: "Decimal(18,2)",
        "double": "Float64",
        "date": "Date",
        "timestamp": "DateTime",
        "string": "String",
    }

    def settings(self, threads: int) -> list[str]:
        return [
            f"SET max_threads = {threads}, max_parsing_threads = {threads}",
            # These two remember answers.
            "SET use_query_condition_cache = 0, use_cache_for_count_from_files = 0",
            # Its defaults change values.
            "SET input_format_csv_trim_whitespaces = 0, precise_float_parsing = 1",
            "SET input_format_tsv_empty_as_default = 1",
        ]

    def text(self, table: Table, path: Path) -> str:
        spell = "Nullable({})" if table.nullable else "{}"
        columns = ", ".join(
            f"`{n}` {spell.format(self.TYPES[t])}" for n, t in table.columns.items()
        )
        form = ("CSV" if table.csv else "TSV") + "WithNames" * table.header
        return f"file('{path}', {form}, '{columns}')"

    def parquet(self, path: Path) -> str:
        return f"file('{path}', Parquet)"

    def to_parquet(self, select: str, path: Path, codec: str, bloom: bool = False) -> str:
        codec = {"zlib": "gzip"}.get(codec, codec)
        return (
            f"INSERT INTO FUNCTION {self.parquet(path)} {select} SETTINGS"
            f" output_format_parquet_compression_method = '{codec}',"
            f" output_format_parquet_write_bloom_filter = {int(bloom)}"
        )

    def to_tsv(self, select: str, path: Path) -> str:
        return f"INSERT INTO FUNCTION file('{path}', TSVWithNames) {select}"


DUCKDB_1 = DuckDB("DuckDB 1.5", PYTHON_WORKER)
DUCKDB_2 = DuckDB("DuckDB 2.0", [*NODE_WORKER, "duckdb"])
CLICKHOUSE = ClickHouse("ClickHouse", [*NODE_WORKER, "clickhouse"])
SQL_PEERS = [DUCKDB_1, DUCKDB_2, CLICKHOUSE]
