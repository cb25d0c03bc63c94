"""Every workload, by group."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from . import files, queries, races, tables
from .contenders import Contender, Process, Rows
from .place import Place
from .queries import Query
from .race import Race
from .tables import LINEITEM, SEARCHLOG, Table


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    race: Callable[[Place], Race]
    target: float = 1  # The least ratio wanted: the best rival's time over ours.


def load(table: Table, title: str, target: float = 1) -> Workload:
    return Workload(f"load-{table.name}", f"Load {title}", partial(races.load, table=table), target)


def query(table: Table, query: Query, suffix: str = "") -> Workload:
    race = partial(races.query, table=table, query=query)
    return Workload(query.name + suffix, query.title, race, target=2)


def decode(table: Table, title: str, target: float = 1, codec: str = "snappy") -> Workload:
    name = f"decode-{table.name if codec == 'snappy' else codec}"
    return Workload(
        name,
        f"Decode {title}, 1 thread",
        lambda place: races.decode(place, files.liborc_orc(place, table, codec)),
        target,
    )


SEARCHLOG_QUERIES = [
    queries.PRESENT,
    queries.ABSENT,
    queries.ONE_MINUTE,
    queries.HOURS,
    queries.LIKE,
    queries.TOP,
]


def main_table() -> Iterator[Workload]:
    yield from (load(table, f"`{table.name}`", target=3) for table in (SEARCHLOG, LINEITEM))
    yield from (query(SEARCHLOG, each) for each in SEARCHLOG_QUERIES)
    yield from (query(LINEITEM, each) for each in (queries.Q6, queries.SHIP_MODE))
    for table in (SEARCHLOG, LINEITEM):
        yield decode(table, f"a liborc-written `{table.name}`", target=2)


def other_data() -> Iterator[Workload]:
    yield load(tables.UNIHAN, "Unihan")
    yield decode(tables.UNIHAN, "Unihan")
    yield load(tables.OUI, "`oui.csv`")
    yield load(tables.SECOND, "a second generator's `searchlog`", target=3)
    yield from (query(tables.SECOND, each, "-second") for each in SEARCHLOG_QUERIES)
    yield decode(tables.SECOND, "it as liborc writes it", target=2)


def shapes() -> Iterator[Workload]:
    yield load(tables.SMALL, "1 MB")
    yield load(tables.QUOTED, "heavily quoted CSV", target=2)
    for table, title in [
        (tables.WIDE, "2,000 columns"),
        (tables.SPARSE, "95% nulls"),
        (tables.DOUBLES, "17-digit doubles"),
        (tables.STRINGS, "long unique strings"),
    ]:
        yield load(table, title)
        yield decode(table, title)
    yield Workload(
        "write-nested",
        "Write nested types from Arrow",
        lambda place: races.python_write(place, files.nested_orc(place)),
    )
    yield Workload(
        "decode-nested",
        "Decode nested types, 1 thread",
        lambda place: races.decode(place, files.nested_orc(place)),
    )


def codecs() -> Iterator[Workload]:
    for codec in ("none", "zlib", "zstd", "lz4"):
        race = partial(races.load, table=tables.FIFTH, codec=codec)
        yield Workload(f"load-{codec}", f"Load 1M rows, codec {codec}", race)
        yield decode(tables.FIFTH, f"1M rows, codec {codec}", codec=codec)


def jobs() -> Iterator[Workload]:
    by_user = partial(races.sorted_load, table=tables.FIFTH, column="uuid")
    yield Workload("load-sorted", "Load 1M rows, sorted by `uuid`", by_user, target=2)
    yield Workload(
        "load-partitioned", "Load 1M rows into 5,000 partitions", races.partitioned_load, 2
    )
    yield Workload("many-files", "Open 5,000 files and sum a column", races.many_files)
    yield Workload("export", "Export `searchlog` to TSV", partial(races.export, table=SEARCHLOG))
    yield Workload(
        "analyze", "ANALYZE a liborc-written `searchlog`", partial(races.analyze, table=SEARCHLOG)
    )
    yield Workload("metadata", "`coldump --json`", races.metadata)


def interfaces() -> Iterator[Workload]:
    def on_fifth(race: Callable[..., Race]) -> Callable[[Place], Race]:
        return lambda place: race(place, files.liborc_orc(place, tables.FIFTH))

    yield Workload(
        "c-decode", "C: decode a liborc-written `searchlog`, 1 thread", races.c_decode, 2
    )
    yield Workload("c-lookup", "C: one user's whole rows", races.c_lookup, target=2)
    yield Workload("c-copy", "C: scan 1M rows into a writer", on_fifth(races.c_copy), target=2)
    yield Workload(
        "python-read", "Python: `scan` 1M rows into pyarrow", on_fifth(races.python_read), 2
    )
    yield Workload("python-write", "Python: `write` 1M rows", on_fifth(races.python_write), 2)
    for through, title in [
        ("extension", "DuckDB extension"),
        ("dataset", "DuckDB on `libcol.dataset`"),
        ("polars", "Polars on `scan_polars`"),
    ]:
        for table, each in [(SEARCHLOG, queries.PRESENT), (LINEITEM, queries.SHIP_MODE)]:
            race = partial(races.connector, table=table, query=each, through=through)
            yield Workload(f"{through}-{each.name}", f"{title}: {each.title}", race)


Job = Callable[[Place, str], Process]  # Given a name for the contender.
OUR_JOBS: list[tuple[str, str, Job]] = [
    ("load", "Load `searchlog`", lambda place, name: races.our_load(place, SEARCHLOG, name=name)),
    (
        "query",
        queries.SHIP_MODE.title,
        lambda place, name: replace(races.our_query(place, LINEITEM, queries.SHIP_MODE), name=name),
    ),
    (
        "decode",
        "Decode our `searchlog`",
        lambda place, name: replace(
            races.our_decode(place, files.our_orc(place, SEARCHLOG)), name=name
        ),
    ),
]


def against_ourselves(place: Place, job: Job, name: str, threads: int = 0, cpu: str = "") -> Race:
    rival = job(replace(place, threads=threads or place.threads), name)
    if cpu:
        rival.command = ["env", f"COL_CPU={cpu}", *rival.command]
    ours = job(place, "libcol")
    return Race(ours, [rival], races.by_output(place, SEARCHLOG) if ours.output else None)


def misfit(place: Place) -> Race:
    ours = races.our_load(place, tables.MISFIT)

    def cells_changed(contender: Contender) -> Rows:
        assert contender.output
        table = tables.MISFIT if contender is ours else SEARCHLOG
        loaded = races.fingerprint(place, contender.output, table)
        if loaded != races.fingerprint(place, table.text(place), table):
            return [[f"{contender.output.name} differs from its text"]]
        return [["as in the text"]]

    return Race(ours, [races.our_load(place, SEARCHLOG, name="a clean load")], cells_changed)


def scaling() -> Iterator[Workload]:
    for name, title, job in OUR_JOBS:
        race = partial(against_ourselves, job=job, name="1 thread", threads=1)
        yield Workload(f"threads-{name}", title, race, target=1.8)
    for name, title, job in OUR_JOBS:
        race = partial(against_ourselves, job=job, name="`COL_CPU=baseline`", cpu="baseline")
        yield Workload(f"baseline-{name}", title, race)
    yield Workload("misfit", "Load with a misfit in the last row", misfit, target=1 / 2.2)


def tenfold() -> Iterator[Workload]:
    race = partial(races.load, table=tables.TENFOLD, only=["ClickHouse"])
    yield Workload("load-tenfold", "Load 10 times `searchlog`", race, target=3)


GROUPS = {
    "main": ("The main table", list(main_table())),
    "data": ("Real files, and a second generator", list(other_data())),
    "shapes": ("Shapes", list(shapes())),
    "codecs": ("Codecs", list(codecs())),
    "jobs": ("Other jobs", list(jobs())),
    "interfaces": ("The C API and the connectors", list(interfaces())),
    "scaling": ("Against ourselves", list(scaling())),
    "tenfold": ("Ten times the size", list(tenfold())),
}
