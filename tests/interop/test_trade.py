"""Every type and codec, and random nested data, in both directions with liborc and Spark."""

import pyarrow as pa
import pyarrow.orc
import pytest
from printed import assert_we_print
from programs import colconvert, coldump, query_rows, run
from samples import FLAT_TYPES, NOT_IN_SPARK, assert_same, nested_table, table_of

import libcol

CODECS = ["none", "snappy", "zlib", "zstd", "lz4"]
SEEDS = range(10)


def cases(flat_types):
    """Functions that make a table, each with a codec."""
    flat = [
        pytest.param(lambda i=i: table_of(flat_types, seed=i), codec, id=f"flat-{codec}")
        for i, codec in enumerate(CODECS)
    ]
    nested = [
        pytest.param(lambda i=i: nested_table(i), CODECS[i % len(CODECS)], id=f"nested-{i}")
        for i in SEEDS
    ]
    return pytest.mark.parametrize(("make_table", "codec"), flat + nested)


def write_ours(table, path, codec):
    """In several stripes of several row groups."""
    libcol.write(table, path, compression=codec, stride=300, stripe_size=table.nbytes // 3 + 1)
    return path


def write_liborc(table, path, codec, **options):
    pa.orc.write_table(
        table, path, compression={"none": "uncompressed"}.get(codec, codec), **options
    )
    return path


def read_spark(spark, path):
    return spark.read.orc(str(path)).toArrow().sort_by("id")


@cases(FLAT_TYPES + NOT_IN_SPARK)
def test_liborc_reads_ours(tmp_path, make_table, codec):
    table = make_table()
    ours = write_ours(table, tmp_path / "ours.orc", codec)
    theirs = write_liborc(table, tmp_path / "theirs.orc", codec)
    file = pa.orc.ORCFile(ours)
    assert file.nstripes > 1
    assert file.compression == pa.orc.ORCFile(theirs).compression
    assert file.schema == pa.orc.ORCFile(theirs).schema
    assert_same(file.read(), table)
    assert_same(pa.table(libcol.scan(ours)), table)
    assert_we_print(ours, run("orc-contents", ours))
    coldump("--verify", ours)


@cases(FLAT_TYPES)
def test_spark_reads_ours(spark, tmp_path, make_table, codec):
    table = make_table()
    path = write_ours(table, tmp_path / "ours.orc", codec)
    assert_same(read_spark(spark, path), table)


@pytest.mark.parametrize("version", ["0.11", "0.12"])
@cases(FLAT_TYPES + NOT_IN_SPARK)
def test_we_read_liborc(tmp_path, make_table, codec, version):
    table = make_table()
    options = {"file_version": version, "row_index_stride": 1000, "batch_size": 500}
    for dictionaries in (0, 1):
        path = tmp_path / f"{dictionaries}.orc"
        write_liborc(table, path, codec, dictionary_key_size_threshold=dictionaries, **options)
        assert_same(pa.table(libcol.scan(path)), table)
        assert_same(pa.table(libcol.scan(path, where="id >= 2100")), table[2100:])


def check_we_read_spark(spark, path, table, codec):
    writer = spark.createDataFrame(table).coalesce(1).sortWithinPartitions("id").write
    writer.options(**{"compression": codec, "orc.row.index.stride": 1000}).orc(str(path))
    assert_same(pa.table(libcol.scan(path)), table)
    assert_same(pa.table(libcol.scan(path, where="id >= 2100")), table[2100:])


@cases(FLAT_TYPES)
def test_we_read_spark(spark, tmp_path, make_table, codec):
    check_we_read_spark(spark, tmp_path / "theirs", make_table(), codec)


def test_we_read_spark_lzo(spark, tmp_path):
    check_we_read_spark(spark, tmp_path / "theirs", table_of(FLAT_TYPES, seed=9), "lzo")


def test_long_streams_cross_compression_chunks(spark, tmp_path):
    kinds = [pa.int64(), pa.float64(), pa.string(), pa.decimal128(38, 10), pa.list_(pa.bool_())]
    table, path = table_of(kinds, seed=1, rows=120_000), tmp_path / "ours.orc"
    libcol.write(table, path)
    assert_same(pa.orc.read_table(path), table)
    assert_same(read_spark(spark, path), table)


def test_char_and_varchar(spark, tmp_path):
    path = tmp_path / "ours.orc"
    text = "1\tab\tab \n2\t搜索引擎\t搜索引擎\n3\t\\N\t\\N\n"
    colconvert("-", "-o", path, "--schema", "id:int,c:char(4),v:varchar(4)", stdin=text)
    assert "struct<id:int,c:char(4),v:varchar(4)>" in run("orc-metadata", path)
    for table in (pa.orc.read_table(path), read_spark(spark, path)):
        # Readers differ on whether padding is part of a char's value.
        assert [c and c.rstrip(" ") for c in table["c"].to_pylist()] == ["ab", "搜索引擎", None]
        assert table["v"].to_pylist() == ["ab ", "搜索引擎", None]


def test_unions(tmp_path):
    tags = pa.array([0, 1, 1, 0] * 500, pa.int8())
    branches = [pa.array([7, 0, 0, None] * 500), pa.array(["", "a", "😀", ""] * 500)]
    table = pa.table({"u": pa.UnionArray.from_sparse(tags, branches)})
    ours = write_ours(table, tmp_path / "ours.orc", "snappy")
    assert pa.orc.read_table(ours)["u"].to_pylist() == table["u"].to_pylist()
    theirs = write_liborc(table, tmp_path / "theirs.orc", "snappy")
    assert pa.table(libcol.scan(theirs))["u"].to_pylist() == table["u"].to_pylist()


def test_no_rows(spark, tmp_path):
    table, path = table_of(FLAT_TYPES, seed=0, rows=0), tmp_path / "ours.orc"
    libcol.write(table, path)
    assert_same(pa.orc.read_table(path), table)
    assert_same(read_spark(spark, path), table)
    theirs = write_liborc(table, tmp_path / "theirs.orc", "snappy")
    assert query_rows(f"SELECT count(*) AS n FROM '{theirs}'") == [{"n": 0}]
