"""Seeded Arrow tables that are rich in edge values, and a way to compare tables exactly."""

import math
import random
import struct
from decimal import Context, Decimal

import pyarrow as pa

FLAT_TYPES = [
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.decimal128(5, 2), pa.decimal128(18, 0), pa.decimal128(19, 19), pa.decimal128(38, 10)),
    *(pa.string(), pa.binary(), pa.date32(), pa.timestamp("us")),
]
# Spark has only microseconds, and cannot read ORC's zoned type.
NOT_IN_SPARK = [pa.timestamp("ns"), pa.timestamp("ns", "UTC")]

TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
WORDS = [
    "",
    " ",
    "a",
    "007",
    "tab\there",
    'quo"te\\',
    "two\nlines",
    "搜索",
    "\uff21",
    "😀",
    "x" * 1100,
]
REALS = [0.0, -0.0, 1.5, math.nan, math.inf, -math.inf, 2.0**-149, 2.0**127]


def integer(rng, low, high):
    """An end of the range, or a number of any magnitude within it."""
    if rng.random() < 0.1:
        return rng.choice([low, high, 0, -1])
    magnitude = rng.getrandbits(rng.randint(1, high.bit_length()))
    return max(low, min(high, rng.choice([-1, 1]) * magnitude))


def flat_value(rng, kind):
    if pa.types.is_boolean(kind):
        return rng.random() < 0.5
    if pa.types.is_integer(kind):
        return integer(rng, -(2 ** (kind.bit_width - 1)), 2 ** (kind.bit_width - 1) - 1)
    if pa.types.is_floating(kind):
        bits = struct.unpack("<f" if kind.bit_width == 32 else "<d", rng.randbytes(kind.byte_width))
        return rng.choice(REALS) if rng.random() < 0.2 or math.isnan(bits[0]) else bits[0]
    if pa.types.is_decimal(kind):
        largest = 10**kind.precision - 1
        return Decimal(integer(rng, -largest, largest)).scaleb(-kind.scale, Context(38))
    if pa.types.is_string(kind):
        return rng.choice(WORDS) if rng.random() < 0.1 else f"{rng.getrandbits(40):x}é"
    if pa.types.is_binary(kind):
        return rng.randbytes(rng.randint(0, 12))
    if pa.types.is_date(kind):
        day = integer(rng, -719162, 2932896)  # 0001-01-01 to 9999-12-31.
        return 0 if -141437 <= day < -141427 else day  # Spark skips ten days of October 1582.
    second = integer(rng, -(2**33), 2**33)
    fraction = rng.randrange(TICKS[kind.unit]) // (step := 10 ** rng.randint(0, 9)) * step
    return second * TICKS[kind.unit] + fraction * (second != -1)  # ORC cannot hold -0.5 s.


def value(rng, kind, nulls):
    if rng.random() < nulls:
        return None
    if pa.types.is_struct(kind):
        return {field.name: value(rng, field.type, nulls) for field in kind}
    if pa.types.is_map(kind):
        # In order, since Spark sorts them as it writes.
        keys = sorted({flat_value(rng, kind.key_type) for _ in range(rng.randint(0, 3))})
        return [(key, value(rng, kind.item_type, nulls)) for key in keys]
    if pa.types.is_list(kind):
        return [value(rng, kind.value_type, nulls) for _ in range(rng.randint(0, 4))]
    return flat_value(rng, kind)


def column(rng, kind, rows):
    """Stretches of repeats, few values, many values, steps and nulls, to reach every encoding."""
    values = []
    while len(values) < rows:
        length, nulls = rng.choice([1, 7, 60, 600]), rng.choice([0, 0, 0.1, 0.5, 1])
        pool = [value(rng, kind, nulls) for _ in range(rng.choice([1, 5, length]))]
        stretch = rng.choices(pool, k=length)
        if pa.types.is_integer(kind) and not nulls and rng.random() < 0.5:
            stretch = sorted(stretch) if rng.random() < 0.5 else [i % 99 for i in range(length)]
        values += stretch
    return pa.array(values[:rows], kind)


def nested_type(rng, depth):
    if depth == 0:
        return rng.choice(FLAT_TYPES)
    children = [nested_type(rng, rng.randrange(depth)) for _ in range(rng.randint(1, 3))]
    key = rng.choice([pa.string(), pa.int32()])
    fields = [(f"f{i}", child) for i, child in enumerate(children)]
    return rng.choice([pa.list_(children[0]), pa.map_(key, children[0]), pa.struct(fields)])


def table_of(kinds, seed, rows=2500):
    rng = random.Random(seed)
    columns = {f"c{i}": column(rng, kind, rows) for i, kind in enumerate(kinds)}
    return pa.table({"id": pa.array(range(rows), pa.int64()), **columns})


def nested_table(seed):
    rng = random.Random(seed)
    return table_of([nested_type(rng, rng.randint(1, 4)) for _ in range(5)], seed)


def plain(array):
    """Python values that are equal only if the data is: NaN to NaN, but not -0.0 to 0.0."""
    kind = array.type
    if pa.types.is_struct(kind):
        rows = zip(*(plain(array.field(i)) for i in range(kind.num_fields)), strict=True)
        values = [dict(zip(kind.names, row, strict=True)) for row in rows]
    elif pa.types.is_list(kind) or pa.types.is_map(kind):
        items, ends = plain(array.values), array.offsets.to_pylist()
        values = [items[start:end] for start, end in zip(ends, ends[1:], strict=False)]
    elif pa.types.is_timestamp(kind):
        values = [t and t * 10**9 // TICKS[kind.unit] for t in array.cast("int64").to_pylist()]
    elif pa.types.is_floating(kind):
        values = [repr(number) for number in array.to_pylist()]
    else:
        values = (array.cast("int32") if pa.types.is_date(kind) else array).to_pylist()
    valid = array.is_valid().to_pylist()
    return [each if present else None for each, present in zip(values, valid, strict=True)]


def assert_same(actual, expected):
    assert (actual.column_names, actual.num_rows) == (expected.column_names, expected.num_rows)
    for field in expected.schema:
        got, wanted = (
            [each for chunk in table[field.name].chunks for each in plain(chunk)]
            for table in (actual, expected)
        )
        for row, (a, b) in enumerate(zip(got, wanted, strict=True)):
            assert a == b, (
                f"row {row} of {field.name}, a {field.type}: {a!r:.300} is not {b!r:.300}"
            )
