"""Files from Debian's unicode-data and ieee-data load with no options, and keep every cell."""

import bz2
import csv
from pathlib import Path

import pyarrow.orc
from programs import colconvert


def loaded_rows(text, tmp_path):
    colconvert(text, "-o", tmp_path / "loaded.orc")
    table = pyarrow.orc.read_table(tmp_path / "loaded.orc")
    return table.column_names, zip(*table.to_pydict().values(), strict=True)


def test_unihan(tmp_path):
    parts = sorted(Path("/usr/share/unicode").glob("Unihan_*.txt.bz2"))
    text = "".join(bz2.decompress(part.read_bytes()).decode() for part in parts)
    lines = [line for line in text.split("\n") if line and not line.startswith("#")]
    assert len(lines) > 1_000_000
    (tmp_path / "unihan.tsv").write_text("\n".join(lines), encoding="utf-8")
    names, rows = loaded_rows(tmp_path / "unihan.tsv", tmp_path)
    assert names == ["_col0", "_col1", "_col2"]
    for row, line in zip(rows, lines, strict=True):
        assert list(row) == line.split("\t")


def test_oui(tmp_path):
    path = Path("/usr/share/ieee-data/oui.csv")
    with path.open(newline="", encoding="utf-8") as text:
        header, *expected = csv.reader(text)
    assert len(expected) > 20_000
    names, rows = loaded_rows(path, tmp_path)
    assert names == header
    for row, cells in zip(rows, expected, strict=True):
        assert list(row) == cells
