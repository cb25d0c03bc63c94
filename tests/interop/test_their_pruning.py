"""Spark and liborc skip row groups by our indexes, and lose no row by it."""

import math
import operator
import random
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from programs import run
from samples import FLAT_TYPES, assert_same, nested_table, table_of

import libcol

STRIDE = 1000
OPERATORS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
EPOCH = datetime(1970, 1, 1)
LONG = "m" * 1030


def at(*seconds):
    return [EPOCH + timedelta(seconds=each) for each in seconds]


# A type, and the values of each row group. Every value is also tried as a literal.
EDGES = {
    "zeros": (pa.float64(), [[-0.0], [0.0], [-1.0, -0.0], [0.0, 1.0], [2.0]]),
    "nan": (
        pa.float64(),
        [[math.nan, 1.0], [2.0, math.nan], [math.nan], [math.inf, -math.inf], [3.0]],
    ),
    "floats": (pa.float32(), [[-0.0], [0.5, math.nan], [0.25, 8.0], [16.0]]),
    "emoji": (pa.string(), [["\uff21", "😀"], ["😀"], ["\uff21"], ["a\uffee", "a😀", "b"], ["c"]]),
    "long strings": (pa.string(), [[LONG + "a", LONG + "z"], ["a", "b" + "搜" * 400], ["z"]]),
    "old times": (
        pa.timestamp("us"),
        [at(-1.5), at(-86400.000001, -2.000999), at(-1, 0), at(-3e9 + 0.25), at(0.000001, 1.0015)],
    ),
    "old dates": (
        pa.date32(),
        [[date(1, 1, 1)], [date(1000, 1, 1), date(1582, 10, 4)], [date.max]],
    ),
    "tinyint": (pa.int8(), [[-128, -100], [-1, 127], [5]]),
    "bigint": (pa.int64(), [[-(2**63) + 1, -7], [2**63 - 1, 2**62], [0]]),
    "decimals": (
        pa.decimal128(9, 3),
        [[Decimal("12.500"), Decimal("0.000")], [Decimal("-0.500")], [Decimal("100.000")]],
    ),
    "trailing nulls": (pa.int64(), [[1, 2], [None, 3], [None], [None]]),
    "trailing null strings": (pa.string(), [["a", "b"], [""], [None], [""], [None]]),
    "trailing null doubles": (pa.float64(), [[1.0, 2.0], [3.0], [None], [None]]),
}


def write(path, kind, values, **options):
    table = pa.table({"id": range(len(values)), "x": pa.array(values, kind)})
    libcol.write(table, path, stride=STRIDE, **options)
    return table


def rank(value):
    """Spark's order, where NaN is equal to itself and last."""
    return (True, 0) if value != value else (False, value)


def matching(values, op, literal):
    if op == "null":
        return {i for i, value in enumerate(values) if value is None}
    compare, bound = OPERATORS[op], rank(literal)
    return {
        i for i, value in enumerate(values) if value is not None and compare(rank(value), bound)
    }


def conditions(groups):
    literals = {repr(value): value for group in groups for value in group if value is not None}
    pairs = [(op, literal) for literal in literals.values() for op in OPERATORS]
    return [*pairs, ("null", pairs[0][1])]


@pytest.fixture(params=EDGES)
def edges(request, tmp_path):
    kind, groups = EDGES[request.param]
    values = [group[i % len(group)] for group in groups for i in range(STRIDE)]
    write(tmp_path / "edges.orc", kind, values, bloom="x")
    return tmp_path / "edges.orc", values, conditions(groups)


def spark_view(spark, path):
    """Makes the file the view `t`, and returns a function that spells a condition on it."""
    frame = spark.read.orc(str(path))
    frame.createOrReplaceTempView("t")
    kind = frame.schema["x"].dataType.simpleString()
    return lambda op, literal: (
        "x IS NULL" if op == "null" else f"x {op} CAST('{literal}' AS {kind})"
    )


def test_spark_loses_no_row(spark, edges):
    path, values, tried = edges
    spell = spark_view(spark, path)
    selects = [f"SELECT {i} AS condition, id FROM t WHERE {spell(*c)}" for i, c in enumerate(tried)]
    found = spark.sql(" UNION ALL ".join(selects)).toArrow()
    found = found.group_by("condition").aggregate([("id", "list")]).to_pydict()
    ids = dict(zip(found["condition"], found["id_list"], strict=True))
    wrong = [c for i, c in enumerate(tried) if set(ids.get(i, [])) != matching(values, *c)]
    assert wrong == []


@pytest.fixture(scope="module")
def liborc_kept(tmp_path_factory):
    """A function from a file and conditions to the ids that liborc does not skip for each."""
    program, peers = tmp_path_factory.mktemp("liborc") / "liborc_filter", Path(sys.prefix)
    source = Path(__file__).with_name("liborc_filter.cc")
    libraries = [
        f"-L{peers}/lib",
        f"-Wl,-rpath,{peers}/lib",
        "-lorc",
        "-Wl,--allow-shlib-undefined",
    ]
    run("c++", "-std=c++17", f"-I{peers}/include", source, "-o", program, *libraries)

    def spell(value):
        if isinstance(value, datetime):
            return f"timestamp {(value - EPOCH) // timedelta(seconds=1)} {value.microsecond}000"
        if isinstance(value, date):
            return f"date {(value - EPOCH.date()).days}"
        if isinstance(value, Decimal):
            return f"decimal {value.scaleb(3):f} 9 3"
        return f"{ {int: 'long', float: 'double', str: 'string'}[type(value)] } {value}"

    def kept(path, tried):
        lines = "".join(f"{op} {spell(literal)}\n" for op, literal in tried)
        answers = run(program, path, "x", stdin=lines).splitlines()
        return [set(map(int, line.split())) for line in answers]

    return kept


def test_liborc_loses_no_row(liborc_kept, edges):
    path, values, tried = edges
    tried = [(op, literal) for op, literal in tried if literal == literal]  # It gives NaN no order.
    kept = liborc_kept(path, tried)
    wrong = [c for c, ids in zip(tried, kept, strict=True) if not matching(values, *c) <= ids]
    assert wrong == []
    assert min(map(len, kept)) < len(values), "it never pruned, so this proved nothing"


def rows_scanned(frame):
    frame.collect()
    scan = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
    return scan.metrics().apply("numOutputRows").value()


# From a number to a value, keeping the order.
ORDERED = {
    "int": (pa.int32(), lambda n: n - 5000),
    "bigint": (pa.int64(), lambda n: (n - 5000) * 10**13),
    "float": (pa.float32(), lambda n: n / 4),
    "double": (pa.float64(), lambda n: n / 7),
    "decimal": (pa.decimal128(9, 3), lambda n: Decimal(n * 250).scaleb(-3)),
    "string": (pa.string(), lambda n: f"用户{n:08}"),
    "date": (pa.date32(), lambda n: date(1950, 1, 1) + timedelta(n)),
    "timestamp": (pa.timestamp("us"), lambda n: EPOCH + timedelta(seconds=n * 1.25)),
}
ROWS = 20 * STRIDE


@pytest.mark.parametrize("index", ["min/max", "bloom", "neither"])
@pytest.mark.parametrize("name", ORDERED)
def test_they_skip_by_our_indexes(spark, liborc_kept, tmp_path, name, index):
    kind, value_of = ORDERED[name]
    values, path, literal = [value_of(n) for n in range(ROWS)], tmp_path / "t.orc", value_of(10_501)
    if index != "min/max":
        random.Random(1).shuffle(values)
    write(path, kind, values, **({"bloom": "x:0.0001"} if index == "bloom" else {}))
    expected = ROWS if index == "neither" else STRIDE

    found = spark.sql(f"SELECT id FROM t WHERE {spark_view(spark, path)('=', literal)}")
    assert rows_scanned(found) == expected
    assert [row.id for row in found.collect()] == [values.index(literal)]
    (kept,) = liborc_kept(path, [("=", literal)])
    assert len(kept) == expected
    assert values.index(literal) in kept


@pytest.mark.parametrize("codec", ["none", "snappy"])
@pytest.mark.parametrize("seed", range(3))
def test_spark_seeks_by_our_positions(spark, tmp_path, codec, seed):
    """Skipping makes it seek in every stream of every column."""
    table = table_of(FLAT_TYPES, seed, rows=5000) if seed == 0 else nested_table(seed)
    libcol.write(table, tmp_path / "t.orc", stride=101, compression=codec)
    ids = [*range(150, table.num_rows, 303), table.num_rows - 1]
    frame = spark.read.orc(str(tmp_path / "t.orc"))
    found = frame.where(frame.id.isin(ids))
    assert rows_scanned(found) <= 101 * len(ids)
    assert_same(found.toArrow().sort_by("id"), table.take(ids))
