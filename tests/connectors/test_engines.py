"""Each engine must find the same rows through us as in its own copy of the data."""

import os
import random
from datetime import datetime

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.orc
import pytest
from conditions import condition, expression, sql

import libcol

FILTERS = int(os.environ.get("COL_FILTERS", 250))


class Watch(list):
    """Collects scans, to tell how many the indexes helped."""

    def __call__(self, scan):
        self.append(scan)

    def pruned(self, rows):
        return sum(scan.counters.rows_planned < rows for scan in self)


def conditions(pools, seed):
    rng = random.Random(seed)
    return [condition(rng, pools) for _ in range(FILTERS)]


@pytest.mark.parametrize("unit", ["ns", "us"])
def test_pyarrow_filters(path, table, pools, unit):
    leaves = {
        "IN": lambda column, values: column.isin(values),
        "NULL": lambda column, _: column.is_null(),
        "PREFIX": pc.starts_with,
        "ODD": lambda column, _: pc.bit_wise_and(column, pa.scalar(1)) == 1,
    }
    watch = Watch()
    ours = libcol.dataset(path, time_unit=unit, on_scan=watch)
    own = ds.dataset(table.cast(ours.schema))
    for tree in conditions(pools, unit):
        test = expression(tree, lambda name: pc.field(*name.split(".")), leaves)
        assert ours.to_table(["id"], test) == own.to_table(["id"], filter=test), tree
    assert watch.pruned(table.num_rows) > FILTERS / 2


@pytest.mark.parametrize("unit", ["ns", "us"])
def test_duckdb_filters_a_dataset(path, table, pools, unit):
    watch = Watch()
    db = duckdb.connect()
    db.execute("SET TimeZone = 'UTC'")
    db.register("ours", libcol.dataset(path, time_unit=unit, on_scan=watch))
    db.from_arrow(table).create("own")
    for tree in conditions(pools, unit):
        query = f"SELECT id FROM {{}} WHERE {sql(tree)} ORDER BY id"
        assert db.sql(query.format("ours")).fetchall() == db.sql(query.format("own")).fetchall(), (
            tree
        )
    assert watch.pruned(table.num_rows) > FILTERS / 3
    assert db.sql(f"SELECT id FROM ours WHERE who = '{table['who'][77]}'").fetchall() == [(77,)]
    assert watch[-1].counters.rows_planned <= 400


@pytest.mark.parametrize("unit", ["ns", "us", "ms"])
def test_polars_filters(path, table, pools, unit):
    def column(name):
        return pl.col("st").struct.field("n") if name == "st.n" else pl.col(name)

    def is_in(column, values):
        kind = own.select(column).dtypes[0]
        return column.is_in(pl.Series(values).cast(kind).implode())

    leaves = {
        "IN": is_in,
        "NULL": lambda column, _: column.is_null(),
        "PREFIX": lambda column, prefix: column.str.starts_with(prefix),
        "ODD": lambda column, _: column % 2 == 1,
    }
    watch = Watch()
    ours = libcol.scan_polars(path, time_unit=unit, on_scan=watch)
    own = pl.DataFrame(table).cast(ours.collect_schema())
    for tree in conditions(pools, unit):
        test = expression(tree, column, leaves)
        assert ours.filter(test).select("id").collect().equals(own.filter(test)[["id"]]), tree
    assert watch.pruned(table.num_rows) > FILTERS / 2


def test_polars_limits_and_projections(path, table):
    ours, own = libcol.scan_polars(path, time_unit="us"), pl.LazyFrame(table)
    late = pl.col("id") > 95
    for plan in [
        lambda t: t,
        lambda t: t.head(100).filter(late),
        lambda t: t.filter(late).head(100),
        lambda t: t.head(0),
        lambda t: t.filter(late).select(pl.len()),
        lambda t: t.filter(pl.col("id") > pl.col("id").mean()).select("who"),
        lambda t: t.filter(pl.col("id") < 0),
    ]:
        for engine in ("in-memory", "streaming"):
            assert plan(ours).collect(engine=engine).equals(plan(own).collect())


def test_filters_see_timestamps_as_floored_to_the_unit(tmp_path):
    nanos = pa.array([10**9 + n for n in (-1, 0, 1, 999, 1000)], pa.timestamp("ns"))
    libcol.write(pa.table({"t": nanos}), tmp_path / "t.orc")
    ours, second = libcol.dataset(tmp_path / "t.orc", time_unit="us"), datetime(1970, 1, 1, 0, 0, 1)
    t = pc.field("t")
    assert [ours.count_rows(test) for test in (t < second, t == second, t > second)] == [1, 3, 1]


def test_unions_in_engines(tmp_path):
    values = [None if i % 3 else i for i in range(5000)]
    union = pa.UnionArray.from_sparse(pa.array([0] * 5000, pa.int8()), [pa.array(values)])
    libcol.write(pa.table({"u": union}), tmp_path / "t.orc")
    assert duckdb.from_arrow(libcol.dataset(tmp_path / "t.orc")).fetchall() == list(zip(values))
    with pytest.raises(libcol.UnsupportedError, match="column u"):
        libcol.scan_polars(tmp_path / "t.orc")


def test_engines_are_given_no_invalid_utf8(tmp_path):
    file, latin = tmp_path / "t.orc", pa.array([b"caf\xe9"])
    pa.orc.write_table(pa.table({"s": latin.view(pa.string())}), file)
    for read in [
        lambda: libcol.scan_polars(file).collect(),
        lambda: pl.DataFrame(libcol.scan(file)),
        lambda: pl.DataFrame(libcol.query(f"SELECT s FROM '{file}'")),
        lambda: duckdb.from_arrow(libcol.dataset(file)).fetchall(),
    ]:
        with pytest.raises(Exception, match="column s: a string is not valid UTF-8"):
            read()
    for stored in [
        pa.table(libcol.scan(file, check_utf8=False)),
        pa.table(libcol.query(f"SELECT s FROM '{file}'", check_utf8=False)),
        libcol.dataset(file, check_utf8=False).to_table(),
    ]:
        assert stored["s"].chunk(0).view(pa.binary()) == latin


def test_a_dataset_has_pyarrows_methods(path, table):
    ours, own = libcol.dataset(path, time_unit="us"), ds.dataset(table)
    assert isinstance(ours, ds.Dataset) and ours.schema == table.schema
    small = pc.field("id") < 10
    for use in [
        lambda d: d.count_rows(),
        lambda d: d.head(3, columns=["who", "id"]),
        lambda d: d.take([5, 2], columns=["id"]),
        lambda d: d.to_table({"twice": pc.field("id") * 2}, filter=small),
        lambda d: d.filter(small).filter(pc.field("id") > 7).to_table(["id"]),
        lambda d: d.count_rows(pc.utf8_length(pc.field("s")) == 1),
        lambda d: d.count_rows(pc.field(0) == 1),
        lambda d: d.count_rows(pc.scalar(False)),
        lambda d: d.scanner(["s"], filter=small).projected_schema,
        lambda d: d.sort_by("who").head(2, columns=["id"]),
    ]:
        assert use(ours) == use(own)
    with pytest.raises(OSError, match="use its scanner"):
        ds.Scanner.from_dataset(ours).to_table()
