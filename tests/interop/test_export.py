"""Text output is exact: Python reads the same values from it, and so does colconvert."""

import datetime as dt
import json
import math
from decimal import Decimal

import pyarrow as pa
import pytest
from programs import colconvert, coldump, colquery, query_rows
from pyarrow import orc

STRINGS = ["", "\\N", "NULL", " a ", 'say "hi"', "a,b\tc", "x\r\ny\n", "\\t", "北京😀", "\x1b\x00"]
COLUMNS = {
    "text": (pa.string(), STRINGS),
    'odd, "name"': (pa.bool_(), [True, False]),
    "tiny": (pa.int8(), [-128, 127]),
    "big": (pa.int64(), [-(2**63), 2**63 - 1, 0]),
    "single": (pa.float32(), [0.1, 3.4028235e38, 1e-45, -math.inf]),
    "wide": (pa.float64(), [0.1 + 0.2, 5e-324, 1e23, -0.0, 2.0**-44, math.inf, math.nan]),
    "exact": (pa.decimal128(38, 10), [Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal("1e-10")]),
    "day": (pa.date32(), [dt.date.min, dt.date.max]),
    "time": (pa.timestamp("ns"), [1, 2**62, -(10**18)]),
    "bytes": (pa.binary(), [b"", b"\x00\xff", b"\\N"]),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    rows = len(STRINGS) + 1
    table = pa.table(
        {name: pa.array((v + [None] * rows)[:rows], kind) for name, (kind, v) in COLUMNS.items()}
    )
    path = tmp_path_factory.mktemp("export") / "flat.orc"
    orc.write_table(table, path)
    return path


def exactly(path):
    table = orc.read_table(path)
    return {name: [repr(value) for value in table[name]] for name in table.column_names}


@pytest.mark.parametrize("form", ["tsv", "csv"])
def test_flat_types_load_back(path, form, tmp_path):
    schema = json.loads(coldump(path, "--json"))["reports"][0]["schema"]
    text = colquery("--format", form, f"SELECT * FROM '{path}'")
    colconvert(
        "-", "-o", tmp_path / "back.orc", "--schema", schema, "--header", "--quote", stdin=text
    )
    assert exactly(tmp_path / "back.orc") == exactly(path)


def test_python_reads_json_lines(path):
    rows = query_rows(f"SELECT text, big, wide FROM '{path}'")
    assert [row["text"] for row in rows] == [*STRINGS, None]
    assert [row["big"] for row in rows[:3]] == COLUMNS["big"][1]
    assert [repr(float(row["wide"])) for row in rows[:7]] == list(map(repr, COLUMNS["wide"][1]))
