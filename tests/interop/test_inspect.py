"""coldump's reports agree with liborc, with the documented shape, and with real lookups."""

import json
import random
import re

import pyarrow as pa
import pytest
from programs import ROOT, Failed, coldump, run
from pyarrow import orc

ROWS, STRIDE = 40_000, 500
SECTIONS = ["--stripes", "--index", "--bloom", "--verify", "--where", "id < 9", "--probe", "id=9"]

# Files whose indexes really are wrong, and one of an unknown format version.
UNSOUND = {
    "bad_bloom_filter_1.6.0.orc": "bloom filter leaves out",
    "bad_bloom_filter_1.6.11.orc": "bloom filter leaves out",
    "version1999.orc": "format version",
}


def report(*arguments):
    return json.loads(coldump("--json", *arguments))["reports"][0]


@pytest.fixture(scope="module")
def table():
    draw = random.Random(1)
    return pa.table(
        {
            "id": range(ROWS),
            "scattered": [draw.randrange(10**9) for _ in range(ROWS)],
            "drifting": [row + draw.randrange(8000) for row in range(ROWS)],
            "skewed": [draw.paretovariate(1) for _ in range(ROWS)],
            "steps": [f"step {row // 5000}" for row in range(ROWS)],
        }
    )


@pytest.fixture(scope="module")
def path(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("inspect") / "theirs.orc"
    orc.write_table(
        table, path, row_index_stride=STRIDE, bloom_filter_columns=[1], stripe_size=1 << 16
    )
    return path


def test_stripes_and_streams_are_where_liborc_finds_them(path):
    theirs = json.loads(run("orc-metadata", "-v", path))["stripes"]
    ours = report(path, "--stripes")
    assert [(s["offset"], s["rows"]) for s in ours["stripes"]] == [
        (s["offset"], s["rows"]) for s in theirs
    ]
    assert sorted((s["offset"], s["bytes"]) for s in ours["streams"]) == sorted(
        (s["offset"], s["length"]) for t in theirs for s in t["streams"] if s["column"] > 0
    )


def test_lookup_share_is_near_what_lookups_read(path, table):
    ours = report(path, "--index")
    for column in ours["columns"]:
        name = column["column"]
        ranges = [(g["min"], g["max"]) for g in ours["index"] if g["column"] == name]
        values = table[name].to_pylist()[::97]
        read = sum(low <= value <= high for value in values for low, high in ranges)
        assert column["lookup_share"] == pytest.approx(read / len(values) / len(ranges), rel=0.15)


def keys_within(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_within, value.values()))
    return set().union(*map(keys_within, value)) if isinstance(value, list) else set()


def test_every_key_is_documented(path):
    manual = (ROOT / "docs/coldump.md").read_text().partition("## JSON")[2]
    documented = set(re.findall(r"`(?:--)?(\w+)`", manual))
    assert keys_within(report(path, *SECTIONS)) - documented == set()


def test_verify_accepts_the_sound_files_of_other_writers(corpus):
    # The file left out holds smallints beyond 16 bits, so it is neither sound nor about indexes.
    paths = [path for path in sorted(corpus.rglob("*.orc")) if "int16.rle.size" not in path.name]
    assert paths
    for path in paths:
        if path.name in UNSOUND:
            with pytest.raises(Failed, match=UNSOUND[path.name]):
                coldump(path, "--verify")
        else:
            assert report(path, *SECTIONS[:4])["verify"]["fault_count"] == 0, path
