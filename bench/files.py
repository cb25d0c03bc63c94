"""The files that timed jobs read. Making them is not timed."""

import itertools
import subprocess
from pathlib import Path

from .contenders import ContenderFailed, Worker, ask_once, request
from .place import Place, made_once
from .sql import DUCKDB_1, SqlPeer
from .tables import Table


def run_tool(place: Place, tool: str, *arguments: object) -> str:
    command = [place.tool(tool), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise ContenderFailed(f"{tool}: exit status {done.returncode}: {done.stderr[-600:]}")
    return done.stdout


def our_orc(place: Place, table: Table, *options: str) -> Path:
    """Default options, but for the bloom filter that a search log's lookups are given."""
    if "uuid" in table.columns:
        options = (*options, "--bloom", "uuid:0.01")
    return made_once(
        place.scratch / f"{table.name}.orc",
        lambda path: run_tool(place, "colconvert", table.text(place), "-o", path, *options),
    )


def liborc_orc(place: Place, table: Table, codec: str = "snappy") -> Path:
    def make(path: Path) -> None:
        text = table.described(table.text(place))
        ask_once(place, request("arrow_text_to_orc", table=text, output=path, codec=codec))

    return made_once(place.cache / f"{table.name}-liborc-{codec}.orc", make)


def nested_orc(place: Place) -> Path:
    rows = round(1_000_000 * place.scale)
    return made_once(
        place.cache / "nested-liborc.orc",
        lambda path: ask_once(place, request("arrow_nested_to_orc", rows=rows, output=path)),
    )


def run_once(worker: Worker) -> None:
    try:
        worker.run()
    finally:
        worker.close()


def sql_parquet(place: Place, table: Table, peer: SqlPeer, bloom: bool) -> Path:
    def make(path: Path) -> None:
        select = f"SELECT * FROM {peer.text(table, table.text(place))}"
        run_once(peer.worker([peer.to_parquet(select, path, "snappy", bloom)], place.threads))

    name = f"{table.name}-{peer.name.replace(' ', '')}{'-bloom' * bloom}.parquet"
    return made_once(place.cache / name, make)


def polars_parquet(place: Place, table: Table, partition_by: str = "") -> Path:
    def make(path: Path) -> None:
        text = table.described(table.text(place))
        if partition_by:
            ask_once(place, request("polars_partition", table=text, output=path, by=partition_by))
        else:
            ask_once(place, request("polars_load", table=text, output=path, codec="snappy"))

    return made_once(place.cache / f"{table.name}-Polars.parquet", make)


def parquet_choices(place: Place, table: Table, peer: SqlPeer | None = None) -> list[Path]:
    """What a peer tries before it settles on one: its own with bloom filters, which widen DuckDB's
    dictionaries too, DuckDB's default, and Polars'."""
    return [
        sql_parquet(place, table, peer or DUCKDB_1, bloom=True),
        sql_parquet(place, table, DUCKDB_1, bloom=False),
        polars_parquet(place, table),
    ]


def some_user(place: Place, table: Table, present: bool) -> str:
    """A uuid from the middle of the table, or one that sorts among them but is not there."""
    if not present:
        return "4945535469948956"
    text = table.text(place)
    with text.open("rb") as lines:
        lines.seek(text.stat().st_size // 2)
        return next(itertools.islice(lines, 1, None)).split(b"\t")[2].decode()
