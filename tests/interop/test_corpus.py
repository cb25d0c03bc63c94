"""Other projects' ORC files, from the folder that COL_CORPUS names, give the rows liborc gives."""

import gzip
import json
import os
from pathlib import Path

import pyarrow.orc
import pytest
from printed import assert_we_print
from programs import Failed, colquery, query_rows, run

CORPUS = Path(os.environ["COL_CORPUS"]) if os.environ.get("COL_CORPUS") else None
FILES = sorted(CORPUS.rglob("*.orc")) if CORPUS else []
pytestmark = pytest.mark.skipif(not CORPUS, reason="COL_CORPUS does not name a folder of ORC files")

# Where liborc has no rows to compare with, or wrong ones. Each has a test of its own below.
SPECIAL = {
    "zero.orc",
    "version1999.orc",
    "sample1.orc",
    "hybrid-Julian-calendar.orc",
    "TestOrcFile.int16.rle.size.orc",
}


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
    assert_we_print(path, expected_text(path))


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


def test_smallints_stored_as_unsigned_read_as_in_pyarrow():
    """orc-contents prints them as 62463 and the like, which no smallint can be."""
    path = find("TestOrcFile.int16.rle.size.orc")
    assert query_rows(f"SELECT * FROM '{path}'") == pyarrow.orc.read_table(path).to_pylist()


def test_hybrid_calendar_reads_as_in_spark(spark):
    path = find("hybrid-Julian-calendar.orc")
    expected = spark.read.orc(str(path)).selectExpr("CAST(c1 AS string) AS c1").collect()
    assert query_rows(f"SELECT * FROM '{path}'") == [row.asDict() for row in expected]
