"""One table for all engines to filter. Run these with `make test-connectors`."""

import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest

import libcol

ROWS, STRIDE = 6000, 200
START = datetime(2024, 1, 1)
NAN, INF = float("nan"), float("inf")
POOLS = {
    "n": (pa.int32(), [-(2**31), -7, -1, 0, 1, 2, 50, 2**31 - 1]),
    "x": (pa.float64(), [-INF, -1.5, -0.0, 0.0, 0.1, 1 / 3, 5.0, INF, NAN]),
    "f": (pa.float32(), [-2.5, 0.0, 0.10000000149011612, 7.0, NAN]),
    "s": (pa.string(), ["", " ", "a", "a%", "ab", "it's", "é", "\uff21", "😀", "long " * 9]),
    "m": (pa.decimal128(9, 2), [Decimal(text) for text in ("-9.99", "0.00", "0.10", "12.50")]),
    "d": (pa.date32(), [date(1, 1, 1), date(1969, 12, 31), date(2024, 2, 29), date(9999, 12, 31)]),
    "t": (pa.timestamp("us"), [datetime(1900, 1, 1), START, START + timedelta(microseconds=1)]),
    "z": (
        pa.timestamp("us", "UTC"),
        [datetime(y, 6, 1, tzinfo=timezone.utc) for y in (1960, 2020)],
    ),
    "b": (pa.bool_(), [False, True]),
}


@pytest.fixture(scope="session")
def pools():
    """The values that each column holds, for filters to compare with."""
    return {name: values for name, (_, values) in POOLS.items()} | {"id": [0, 199, 200, 3333, 5999]}


@pytest.fixture(scope="session")
def table():
    """Each row group draws on only a few values, so that there is much to prune."""
    rng = random.Random(7)

    def column(kind, pool):
        groups = (rng.sample([*pool, None], rng.randint(1, 3)) for _ in range(ROWS // STRIDE))
        return pa.array([value for few in groups for value in rng.choices(few, k=STRIDE)], kind)

    columns = {name: column(*pool) for name, pool in POOLS.items()}
    nested = pa.StructArray.from_arrays([columns["n"]], ["n"], mask=columns["b"].is_null())
    users = [f"user-{rng.getrandbits(40):x}" for _ in range(ROWS)]
    return pa.table({"id": range(ROWS), "who": users, "st": nested, **columns})


@pytest.fixture(scope="session")
def path(table, tmp_path_factory):
    file = tmp_path_factory.mktemp("connectors") / "table.orc"
    libcol.write(table, file, stride=STRIDE, stripe_size=200_000, bloom=["who", "s"])
    return str(file)
