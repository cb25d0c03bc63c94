"""Other projects' ORC files, from the folder that COL_CORPUS names, give the rows liborc gives."""

import gzip
import json
import os
import re
import struct
from decimal import Decimal
from pathlib import Path

import pytest
from programs import Failed, colquery, query_rows, run

CORPUS = Path(os.environ["COL_CORPUS"]) if os.environ.get("COL_CORPUS") else None
FILES = sorted(CORPUS.rglob("*.orc")) if CORPUS else []
pytestmark = pytest.mark.skipif(not CORPUS, reason="COL_CORPUS does not name a folder of ORC files")

# Where liborc has no rows to compare with, or wrong ones. Each has a test of its own below.
SPECIAL = {"zero.orc", "version1999.orc", "sample1.orc", "hybrid-Julian-calendar.orc"}


def parse_type(tokens):
    """(kind, children), from the tokens of a type such as struct<a:array<int>>."""
    kind, children = tokens.pop(0), []
    if kind in ("struct", "array", "map", "uniontype"):
        while tokens.pop(0) != ">" and tokens[0] != ">":
            if kind == "struct":
                del tokens[:2]
            children.append(parse_type(tokens))
        if not children:
            del tokens[0]
    return kind, children


def type_of(path):
    text = re.search(r'"type": "(.*)",\n', run("orc-metadata", path))[1]
    return parse_type(re.findall(r"`[^`]*`|[<>,:]|[^<>,:(]+(?:\(.*?\))?", text))


def canonical(value, type_):
    """One form for a value as either program prints it. liborc rounds floats and doubles."""
    kind, children = type_
    if value is None:
        return None
    if kind == "struct":
        fields = zip(value.items(), children, strict=True)
        return {name: canonical(field, child) for (name, field), child in fields}
    if kind == "array":
        return [canonical(item, children[0]) for item in value]
    if kind == "map":
        return [canonical(entry, ("struct", children)) for entry in value]
    if kind == "uniontype":
        return value["tag"], canonical(value["value"], children[int(value["tag"])])
    if kind == "float":
        return f"{struct.unpack('f', struct.pack('f', float(value)))[0]:.7g}"
    if kind == "double":
        return f"{float(value):.14g}"
    if kind == "binary":
        return value if isinstance(value, str) else bytes(map(int, value)).hex()
    if kind.startswith("decimal"):
        return Decimal(value)
    if kind.startswith("timestamp"):
        return value.removesuffix("Z").removesuffix(".0")
    return value.rstrip(" ") if kind.startswith("char") else value


def parse_line(line):
    """Numbers stay text. liborc prints inf and nan bare."""
    line = re.sub(r'"(?:[^"\\]|\\.)*"|(-?inf|-?nan)', lambda m: f'"{m[1]}"' if m[1] else m[0], line)
    return json.loads(line, strict=False, parse_float=str, parse_int=str)


def expected_text(path):
    stored = path.parent / "expected" / f"{path.stem}.jsn.gz"
    if stored.exists():
        return gzip.decompress(stored.read_bytes()).decode(errors="surrogateescape")
    return run("orc-contents", path)


def find(name):
    return next((path for path in FILES if path.name == name), None) or pytest.skip(f"no {name}")


@pytest.mark.parametrize(
    "path", [path for path in FILES if path.name not in SPECIAL], ids=lambda path: path.name
)
def test_rows(path):
    type_ = type_of(path)
    ours = colquery("--format", "jsonl", f"SELECT * FROM '{path}'").split("\n")
    theirs = expected_text(path).split("\n")
    assert len(ours) == len(theirs)
    for number, (line, expected) in enumerate(zip(ours, theirs, strict=True)):
        if line == expected.replace('": ', '":').replace(', "', ',"'):
            continue  # Parsing millions of rows would take minutes.
        row = parse_line(line)
        if type_[0] != "struct":
            (row,) = row.values()
        assert canonical(row, type_) == canonical(parse_line(expected), type_), f"row {number}"


def test_empty_file_has_no_rows():
    assert query_rows(f"SELECT count(*) AS n FROM '{find('zero.orc')}'") == [{"n": 0}]


def test_unknown_version_is_refused():
    with pytest.raises(Failed, match=r"exit status 1: .*version"):
        colquery(f"SELECT count(*) FROM '{find('version1999.orc')}'")


def test_only_encrypted_columns_are_refused():
    path = find("sample1.orc")
    expected = [json.loads(line) for line in run("orc-contents", "-n", "name", path).splitlines()]
    assert query_rows(f"SELECT name FROM '{path}'") == expected
    for column in ("ssn", "email", "*"):
        with pytest.raises(Failed, match=r"exit status 1: .*encrypted"):
            colquery(f"SELECT {column} FROM '{path}'")


def test_hybrid_calendar_reads_as_in_spark(spark):
    path = find("hybrid-Julian-calendar.orc")
    expected = spark.read.orc(str(path)).selectExpr("CAST(c1 AS string) AS c1").collect()
    assert query_rows(f"SELECT * FROM '{path}'") == [row.asDict() for row in expected]
