"""Who takes part in each kind of job, and how its answer is checked."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import files
from .contenders import Contender, Process, Request, Rows, Worker, ask_once, request, tab_separated
from .place import Place, remove
from .queries import ABSENT, PRESENT, Query
from .race import Race
from .sql import CLICKHOUSE, DUCKDB_1, DUCKDB_2, SQL_PEERS
from .tables import SEARCHLOG, STORES, Table

POLARS_ENGINES = ["streaming", "in-memory"]


def tool(place: Place, name: str, *arguments: object, **options: Any) -> Process:
    command = [place.tool(name), "--threads", str(place.threads), *map(str, arguments)]
    return Process(name="libcol", place=place, command=command, threads=place.threads, **options)


def python(place: Place, name: str, *ways: Request, **options: Any) -> Worker:
    return Worker(name=name, ways=ways, threads=place.threads, **options)


def output_for(place: Place, name: str, suffix: str) -> Path:
    return place.scratch / f"output-{name.replace(' ', '')}{suffix}"


def fingerprint(place: Place, path: Path, table: Table | None, **options: str) -> Rows:
    described = table.described(path) if table else {"path": path, "columns": {}}
    return ask_once(place, request("duckdb_fingerprint", table=described, **options))


def by_output(place: Place, table: Table | None, **options: str) -> Callable[[Contender], Rows]:
    def examine(contender: Contender) -> Rows:
        assert contender.output
        return fingerprint(place, contender.output, table, **options)

    return examine


def number_after(pattern: str) -> Callable[[str], Rows]:
    def parse(text: str) -> Rows:
        match = re.search(pattern, text)
        return [[match[1].replace(",", "")]] if match else []

    return parse


def our_load(place: Place, table: Table, *options: str, name: str = "libcol") -> Process:
    output = output_for(place, name, ".orc")
    ours = tool(place, "colconvert", table.text(place), "-o", output, "--quiet", *options)
    return replace(ours, name=name, output=output)


def loaders(place: Place, table: Table, codec: str, sort_by: str = "") -> list[Contender]:
    text = table.text(place)
    peers: list[Contender] = []
    for peer in SQL_PEERS:
        output = output_for(place, peer.name, ".parquet")
        select = f"SELECT * FROM {peer.text(table, text)}" + f" ORDER BY {sort_by}" * bool(sort_by)
        peers.append(
            peer.worker([peer.to_parquet(select, output, codec)], place.threads, output=output)
        )

    def add(name: str, *ways: dict[str, object]) -> None:
        output = output_for(place, name, ".parquet")
        common = {"table": table.described(text), "output": output, "codec": codec}
        requests = [request(f"{name.lower()}_load", **common, **way) for way in ways]
        peers.append(python(place, name, *requests, output=output))

    add("Polars", {"sort_by": sort_by})
    if not sort_by:
        add("Arrow", {"streaming": True}, {"streaming": False})
    return peers


def load(place: Place, table: Table, codec: str = "snappy", only: Sequence[str] = ()) -> Race:
    peers = [peer for peer in loaders(place, table, codec) if not only or peer.name in only]
    return Race(our_load(place, table, "--compression", codec), peers, by_output(place, table))


def sorted_load(place: Place, table: Table, column: str) -> Race:
    ours = our_load(place, table, "--sort-by", column)
    return Race(
        ours, loaders(place, table, "snappy", column), by_output(place, table, ordered_by=column)
    )


def partitioned_load(place: Place) -> Race:
    text = STORES.text(place)
    peers: list[Contender] = []
    for peer in (DUCKDB_1, DUCKDB_2):
        output = output_for(place, peer.name, ".parquet")
        sql = f"COPY (FROM {peer.text(STORES, text)}) TO '{output}' (PARTITION_BY store)"
        peers.append(peer.worker([sql], place.threads, output=output))
    output = output_for(place, "Polars", ".parquet")
    way = request("polars_partition", table=STORES.described(text), output=output, by="store")
    peers.append(python(place, "Polars", way, output=output))
    return Race(our_load(place, STORES, "--partition-by", "store"), peers, by_output(place, STORES))


def statement(place: Place, table: Table, query: Query, source: str) -> str:
    return query.sql.format(t=source, user=files.some_user(place, table, query != ABSENT))


def our_query(place: Place, table: Table, query: Query) -> Process:
    sql = statement(place, table, query, f"'{files.our_orc(place, table)}'")
    return tool(place, "colquery", statement=sql, parse=tab_separated, lookup=query.lookup)


def polars_query(place: Place, table: Table, query: Query, paths: Sequence[Path]) -> Worker:
    user = files.some_user(place, table, query != ABSENT)
    ways = [
        request("polars_query", name=query.name, path=path, user=user, engine=engine)
        for path in paths
        for engine in POLARS_ENGINES
    ]
    return python(place, "Polars", *ways, lookup=query.lookup)


def query_peers(place: Place, table: Table, query: Query) -> list[Contender]:
    peers: list[Contender] = []
    for peer in SQL_PEERS:
        paths = files.parquet_choices(place, table, peer)
        ways = [statement(place, table, query, peer.parquet(path)) for path in paths]
        peers.append(peer.worker(ways, place.threads, lookup=query.lookup))
    paths = files.parquet_choices(place, table)
    user = files.some_user(place, table, query != ABSENT)
    arrow = [request("arrow_query", name=query.name, path=path, user=user) for path in paths]
    return [
        *peers,
        polars_query(place, table, query, paths),
        python(place, "Arrow", *arrow, lookup=query.lookup),
    ]


def query(place: Place, table: Table, query: Query) -> Race:
    return Race(our_query(place, table, query), query_peers(place, table, query))


def decoders(place: Place, path: Path) -> list[Contender]:
    count = number_after(r"Rows: (\d+)")
    # ignore() makes ClickHouse decode every column, and is always 0.
    everything = f"SELECT count() + sum(ignore(*)) FROM file('{path}', ORC)"
    return [
        Process(name="liborc", place=place, command=["orc-scan", str(path)], parse=count),
        CLICKHOUSE.worker([everything], place.threads),
        python(place, "Arrow", request("arrow_decode", path=path)),
    ]


def by_decoding(place: Place, path: Path, ours: Contender) -> Callable[[Contender], Rows]:
    """The count that the timed run gave, and the values that its library reads."""

    def examine(contender: Contender) -> Rows:
        reader = "libcol" if contender is ours else "liborc"
        return contender.rows + fingerprint(place, path, None, reader=reader)

    return examine


def our_decode(place: Place, path: Path) -> Process:
    return tool(place, "coldump", "--scan", path, parse=number_after(r"([\d,]+) rows"))


def decode(place: Place, path: Path) -> Race:
    place = replace(place, threads=1)
    ours = our_decode(place, path)
    return Race(ours, decoders(place, path), by_decoding(place, path, ours))


def export(place: Place, table: Table) -> Race:
    peers: list[Contender] = []
    for peer in SQL_PEERS:
        output = output_for(place, peer.name, ".tsv")
        source = peer.parquet(files.sql_parquet(place, table, peer, bloom=True))
        sql = peer.to_tsv(f"SELECT * FROM {source}", output)
        peers.append(peer.worker([sql], place.threads, output=output))
    output = output_for(place, "Polars", ".tsv")
    way = request("polars_export", path=files.polars_parquet(place, table), output=output)
    peers.append(python(place, "Polars", way, output=output))
    sql, output = f"SELECT * FROM '{files.our_orc(place, table)}'", output_for(place, "our", ".tsv")
    ours = tool(place, "colquery", sql, output=output, prints_output=True)
    return Race(ours, peers, by_output(place, table))


def analyze(place: Place, table: Table) -> Race:
    """Our own files need no ANALYZE, so this is of liborc's. Peers compute the same figures."""
    source, folder = files.liborc_orc(place, table), place.scratch / "analyzed"

    def forget() -> None:
        remove(folder)
        folder.mkdir()
        os.link(source, folder / source.name)

    sql = f"ANALYZE TABLE '{folder}' COMPUTE STATISTICS FOR COLUMNS"
    ours = tool(place, "colquery", sql, before=forget)
    peers = []
    for peer in SQL_PEERS:
        distinct = "uniq" if peer is CLICKHOUSE else "approx_count_distinct"
        figures = ", ".join(f"min({c}), max({c}), {distinct}({c})" for c in table.columns)
        path = files.sql_parquet(place, table, peer, bloom=True)
        peers.append(peer.worker([f"SELECT {figures} FROM {peer.parquet(path)}"], place.threads))

    def bounds(contender: Contender) -> Rows:
        if contender is not ours:
            return [contender.rows[0][i : i + 2] for i in range(0, 3 * len(table.columns), 3)]
        shown = files.run_tool(
            place, "colquery", "--format", "jsonl", f"SHOW COLUMN STATS '{folder}'"
        )
        return [[row["min"], row["max"]] for row in map(json.loads, shown.splitlines())]

    return Race(ours, peers, bounds)


def many_files(place: Place) -> Race:
    sql = "SELECT count(*), sum(price) FROM {}"
    theirs = files.polars_parquet(place, STORES, partition_by="store")
    table = files.our_orc(place, STORES, "--partition-by", "store")
    peers: list[Contender] = [
        peer.worker([sql.format(peer.parquet(theirs / "*/*.parquet"))], place.threads)
        for peer in SQL_PEERS
    ]
    way = request("polars_query", name="stores", path=theirs, user="", engine="streaming")
    ours = tool(place, "colquery", sql.format(f"'{table}'"), parse=tab_separated)
    return Race(ours, [*peers, python(place, "Polars", way)])


def metadata(place: Place) -> Race:
    path = files.our_orc(place, SEARCHLOG)
    rows = number_after(r'"rows": ?(\d+)')
    theirs = Process(
        name="orc-metadata", place=place, command=["orc-metadata", str(path)], parse=rows
    )
    return Race(tool(place, "coldump", "--json", path, parse=rows), [theirs])


def c_worker(place: Place, job: str, path: Path, *more: object, **options: Any) -> Worker:
    command = [place.helper("c_worker"), job, str(path), str(place.threads), *map(str, more)]
    return python(place, "libcol", {}, command=command, **options)


def c_decode(place: Place) -> Race:
    place, path = replace(place, threads=1), files.liborc_orc(place, SEARCHLOG)
    ours = c_worker(place, "scan", path)
    return Race(ours, decoders(place, path), by_decoding(place, path, ours))


def c_lookup(place: Place) -> Race:
    """Whole rows, which the peers count once they have fetched them."""
    condition = f"uuid = '{files.some_user(place, SEARCHLOG, present=True)}'"
    ours = c_worker(place, "scan", files.our_orc(place, SEARCHLOG), condition, lookup=True)
    peers = []
    for peer in SQL_PEERS:
        source = peer.parquet(files.sql_parquet(place, SEARCHLOG, peer, bloom=True))
        sql = f"SELECT * FROM {source} WHERE {condition}"
        peers.append(peer.worker([sql], place.threads, lookup=True))
    return Race(ours, peers, lambda c: c.rows if c is ours else [[len(c.rows)]])


def c_copy(place: Place, path: Path) -> Race:
    mine, theirs = output_for(place, "libcol", ".orc"), output_for(place, "Arrow", ".orc")
    arrow = python(
        place, "Arrow", request("arrow_copy_orc", path=path, output=theirs), output=theirs
    )
    return Race(c_worker(place, "copy", path, mine, output=mine), [arrow], by_output(place, None))


def python_read(place: Place, path: Path) -> Race:
    ours, arrow = (
        python(place, name, request("arrow_read_table", path=path, ours=name == "libcol"))
        for name in ("libcol", "Arrow")
    )
    return Race(ours, [arrow], by_decoding(place, path, ours))


def python_write(place: Place, path: Path) -> Race:
    def writer(name: str) -> Worker:
        output = output_for(place, name, ".orc")
        way = request("arrow_write_table", path=path, output=output, ours=name == "libcol")
        return python(place, name, way, output=output, setup=[request("arrow_hold", path=path)])

    return Race(writer("libcol"), [writer("Arrow")], by_output(place, None))


def connector(place: Place, table: Table, query: Query, through: str) -> Race:
    """An engine on our file, beside the same engine on its best Parquet file."""
    path = files.our_orc(place, table)
    if through == "polars":
        ours = polars_query(place, table, query, [path])
    elif through == "dataset":
        way = request("duckdb_sql_on_dataset", sql=statement(place, table, query, "t"), path=path)
        ours = python(place, "", way, lookup=query.lookup)
    else:
        # The extension API passes no filters, so a lookup gives its own as an argument.
        condition = statement(place, table, query, "").partition(" WHERE ")[2]
        argument = f", filter := $${condition}$$" if query == PRESENT else ""
        sql = statement(place, table, query, f"read_orc('{path}'{argument})")
        ours = DUCKDB_1.worker([sql], place.threads, lookup=query.lookup)
        extension = place.build / "duckdb/libcol.duckdb_extension"
        ours.setup = [*ours.setup, request("duckdb_sql", sql=f"LOAD '{extension}'")]
    engine = "Polars" if through == "polars" else DUCKDB_1.name
    peers = [peer for peer in query_peers(place, table, query) if peer.name == engine]
    return Race(replace(ours, name="libcol"), peers)
