"""The package's own functions, with pyarrow on the other side."""

import gc
import io
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute
import pytest
from samples import FLAT_TYPES, NOT_IN_SPARK, assert_same, nested_table, table_of

import libcol


def read(source, *arguments, **options):
    table = pa.table(libcol.scan(source, *arguments, **options))
    table.validate(full=True)
    return table


@pytest.mark.parametrize("views", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_sliced_tables_round_trip(tmp_path, seed, views):
    table = nested_table(seed) if seed else table_of(FLAT_TYPES + NOT_IN_SPARK, seed)
    table = pa.Table.from_batches(table.slice(13, 2222).to_batches(777))
    assert libcol.write(table, tmp_path / "t.orc", stride=500).rows == 2222
    unit = "us" if seed else "ns"
    assert_same(read(tmp_path / "t.orc", string_views=views, time_unit=unit), table)


WORDS = ["a", None, "", "a string of over twelve bytes", "a"]
LISTS = [[1, None], None, [3, 4], [5, 6], None]
TAGS, MEMBERS = (
    pa.array([0, 1, 1, 0, 0], pa.int8()),
    [pa.array([1, 2, 3, None, 5]), pa.array(WORDS)],
)


@pytest.mark.parametrize(
    "array, kind",
    [
        (pa.array(WORDS, pa.large_string()), pa.string()),
        (pa.array(WORDS, pa.string_view()), pa.string()),
        (pa.array(WORDS).dictionary_encode(), pa.string()),
        (pa.array(WORDS).dictionary_encode("encode"), pa.string()),
        (pa.compute.run_end_encode(pa.array(WORDS)), pa.string()),
        (pa.nulls(3), pa.string()),
        (pa.array([b"ab", None, b"cd"], pa.binary(2)), pa.binary()),
        (pa.array([0, 2**64 - 1, None], pa.uint64()), pa.decimal128(20, 0)),
        (pa.array([0, 2**32 - 1, None], pa.uint32()), pa.int64()),
        (pa.array(np.array([0, 6e-8, 65504], np.float16)), pa.float32()),
        (pa.array([None, date(1, 1, 1)], pa.date64()), pa.date32()),
        (pa.array([None, Decimal("-1.25")], pa.decimal32(5, 2)), pa.decimal128(5, 2)),
        (pa.array([None, Decimal("-1.25")], pa.decimal256(70, 2)), pa.decimal128(38, 2)),
        (pa.array([0, -2, 3], pa.timestamp("s", "+08:00")), pa.timestamp("ns", "UTC")),
        (pa.array(LISTS, pa.large_list(pa.int8())), pa.list_(pa.int8())),
        (pa.array(LISTS, pa.list_view(pa.int8())), pa.list_(pa.int8())),
        (pa.array(LISTS, pa.list_(pa.int8(), 2)), pa.list_(pa.int8())),
        (pa.UnionArray.from_sparse(TAGS, MEMBERS), None),
        (pa.UnionArray.from_dense(TAGS, pa.array([0, 1, 3, 3, 4], pa.int32()), MEMBERS), None),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_every_arrow_layout_is_written(tmp_path, array, kind):
    libcol.write(pa.table({"c": array.slice(1)}), tmp_path / "t.orc")
    column = read(tmp_path / "t.orc")["c"]
    assert column.to_pylist() == array.slice(1).to_pylist()
    assert column.type == kind or pa.types.is_union(column.type)


def test_the_file_does_not_depend_on_batches_or_threads(tmp_path, table):
    files = set()
    for rows, threads in [(10**6, 1), (7, 2), (1000, 3)]:
        batches = pa.Table.from_batches(table.to_batches(rows))
        libcol.write(batches, tmp_path / f"{rows}.orc", stripe_size=100_000, threads=threads)
        files.add((tmp_path / f"{rows}.orc").read_bytes())
    assert len(files) == 1


def test_char_and_varchar_survive_a_copy(tmp_path):
    fields = [
        pa.field(t[0], pa.string(), metadata={"libcol.type": t}) for t in ("char(3)", "varchar(2)")
    ]
    libcol.write(pa.table([["a  "], ["b "]], pa.schema(fields)), tmp_path / "a.orc")
    summary = libcol.write(libcol.scan(tmp_path / "a.orc"), tmp_path / "b.orc")
    assert summary.schema == "c:char(3),v:varchar(2)"
    assert read(tmp_path / "b.orc").to_pylist() == [{"c": "a", "v": "b "}]


def test_scan_projects_filters_and_counts(path, table):
    scan = libcol.scan(path, ["st.n", "ID"], f"who = '{table['who'][4321]}'")
    assert pa.schema(scan).names == ["st.n", "id"]
    assert pa.table(scan)["id"].to_pylist() == pa.table(scan)["id"].to_pylist() == [4321]
    assert scan.counters.rows_planned <= 400
    assert scan.counters.stripes.by_bloom + scan.counters.row_groups.by_bloom > 0
    assert [read(path, limit=n).num_rows for n in (0, 1, 4567)] == [0, 1, 4567]


def test_a_timestamp_never_wraps(tmp_path):
    table = pa.table({"t": [datetime(1, 1, 1), datetime(9999, 12, 31)]})
    libcol.write(table, tmp_path / "t.orc")
    assert read(tmp_path / "t.orc", time_unit="us") == table
    with pytest.raises(pa.ArrowInvalid, match="column t: a timestamp in the year 1 "):
        read(tmp_path / "t.orc")


def test_tables_queries_and_statistics(tmp_path):
    rows = pl.DataFrame({"k": ["a", "b", "a"], "v": [1, None, 3], "m": [Decimal("1.50")] * 3})
    assert libcol.write(rows, tmp_path / "t", partition_by="k").partitions == 2
    libcol.write(rows, tmp_path / "t", partition_by=["k"], mode="append", where="v > 1")
    result = libcol.query(f"SELECT k, sum(v) AS v FROM '{tmp_path}/t' GROUP BY k ORDER BY k")
    assert pl.DataFrame(result).rows() == pl.DataFrame(result).rows() == [("a", 7), ("b", None)]
    assert libcol.scan(tmp_path / "t", where="k = 'b'").counters.rows_planned == 1
    stats = libcol.stats(tmp_path / "t")
    assert (stats.rows, stats.files, stats.partitions) == (4, 3, 2)
    v = stats.columns["v"]
    assert (v.nulls, v.distinct, v.min, v.max, v.bounds_exact) == (1, 2, 1, 3, True)
    assert stats.columns["m"].max == Decimal("1.50")


def test_errors_say_what_is_wrong(tmp_path, path, table):
    (tmp_path / "junk.orc").write_text("not ORC at all")
    times = pa.table({"at": pa.array([1], pa.time64("us"))})
    for call, error, text in [
        (lambda: libcol.scan(tmp_path / "none.orc"), OSError, "none.orc"),
        (lambda: libcol.scan(tmp_path / "junk.orc"), libcol.CorruptError, "junk.orc"),
        (lambda: libcol.scan(path, ["whom"]), ValueError, "who"),
        (lambda: libcol.scan(path, where="id >"), libcol.InvalidError, "."),
        (lambda: libcol.scan(path, threads=-1), libcol.InvalidError, "threads"),
        (lambda: libcol.scan(7), TypeError, "path or a binary file"),
        (lambda: libcol.query("SELEC"), libcol.InvalidError, "SELEC"),
        (lambda: libcol.write(table, path), FileExistsError, "table.orc"),
        (lambda: libcol.write(times, tmp_path / "t.orc"), libcol.UnsupportedError, "column at"),
        (lambda: libcol.write([1], tmp_path / "t.orc"), TypeError, "list"),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.parametrize("interrupt", [False, True])
def test_a_write_that_is_stopped_leaves_nothing(tmp_path, table, interrupt):
    def batches():
        yield from table.to_batches()
        if not interrupt:
            raise KeyError("the source broke")
        os.kill(os.getpid(), signal.SIGINT)
        for _ in range(1000):
            time.sleep(0.01)
            yield from table.to_batches()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
    with pytest.raises(
        KeyboardInterrupt if interrupt else OSError, match=None if interrupt else "broke"
    ):
        libcol.write(pa.RecordBatchReader.from_batches(table.schema, batches()), tmp_path / "t.orc")
    assert not list(tmp_path.iterdir())


class Flaky(io.BytesIO):
    broken = False

    def read(self, size):
        if self.broken:
            raise TimeoutError("no answer")
        return super().read(min(size, 1000))


def test_file_objects(path, table, caplog):
    with open(path, "rb") as file:
        source = Flaky(file.read())
    scan = libcol.scan(source, time_unit="us")
    with ThreadPoolExecutor(3) as pool:
        for copy in pool.map(pa.table, [scan] * 3):
            assert_same(copy, table)
    assert pl.DataFrame(scan).height == libcol.stats(source).rows == table.num_rows

    source.broken = True
    with pytest.raises(OSError, match="Flaky"):
        pa.table(scan)
    assert "no answer" in caplog.text
    with pytest.raises(OSError) as failure:
        libcol.scan(source)
    assert isinstance(failure.value.__cause__, TimeoutError)


def test_a_file_object_is_let_go(path):
    with open(path, "rb") as file:
        before = sys.getrefcount(file)
        reader = pa.RecordBatchReader.from_stream(libcol.scan(file))
        assert reader.read_next_batch().num_rows
        del reader
        gc.collect()
        assert sys.getrefcount(file) == before


def test_python_exits_with_streams_half_read(path):
    script = f"""if True:
        import libcol, pyarrow as pa
        scans = [libcol.scan(source, threads=4) for source in ({path!r}, open({path!r}, "rb"))]
        readers = [pa.RecordBatchReader.from_stream(scan) for scan in scans]
        batches = [reader.read_next_batch() for reader in readers]
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
