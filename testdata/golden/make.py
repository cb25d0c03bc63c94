"""Writes the golden files of a new format version: make.py COLCONVERT FOLDER.

Run it once for each version, and never again: the files stand for what users have stored. The
expected rows come from the values below and pyarrow, not from libcol.
"""

import json
import subprocess
import sys
import tempfile
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.orc

ROWS = 120
WORDS = ["", "kettle", "天气预报", "Ａ😀", 'say "hi"']
SPECIALS = [float("nan"), float("inf"), -0.0]


def flat_columns() -> dict[str, tuple[Any, list[Any]]]:
    rows = range(ROWS)
    moments = [datetime(1969, 12, 1, 0, 0, 0, 250001) + timedelta(hours=17 * i) for i in rows]
    return {
        "flag": (pa.bool_(), [i % 3 == 0 for i in rows]),
        "tiny": (pa.int8(), [i * 2 - 128 for i in rows]),
        "small": (pa.int16(), [32767 - i // 9 for i in rows]),
        "medium": (pa.int32(), [2_000_000_000 + i * 37 % 101 for i in rows]),
        "large": (pa.int64(), [(-3) ** (i % 40) for i in rows]),
        "single": (pa.float32(), [i / 4 for i in rows]),
        "real": (pa.float64(), [SPECIALS[i] if i < 3 else i / 7 for i in rows]),
        "price": (pa.decimal128(9, 2), [Decimal(f"{i * 731 - 9000}e-2") for i in rows]),
        "huge": (pa.decimal128(38, 3), [Decimal(f"{(-7) ** (i % 44)}e-3") for i in rows]),
        "day": (pa.date32(), [date(1000, 1, 1) + timedelta(days=27000 * i) for i in rows]),
        "wall": (pa.timestamp("us"), moments),
        "instant": (pa.timestamp("us", "UTC"), moments),
        "word": (pa.string(), [WORDS[i % 5] for i in rows]),
        "label": (pa.string(), [f"label {i * i}" for i in rows]),
        "blob": (pa.binary(), [bytes([i, 0, 255]) for i in rows]),
    }


def as_json(value: Any) -> str:
    """In the notation of docs/export.md."""
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{as_json(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_json, value)) + "]"
    if isinstance(value, tuple):
        return as_json({"key": value[0], "value": value[1]})
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, (date, bytes)):
        return f'"{value.hex() if isinstance(value, bytes) else value}"'
    text = json.dumps(value, ensure_ascii=False)
    return f'"{text}"' if text in ("NaN", "Infinity") else text


def main(colconvert: str, folder: Path) -> None:
    rows = range(ROWS)
    columns = flat_columns() | {
        "items": (pa.list_(pa.int32()), [[i, None, -i][: i % 4] for i in rows]),
        "pairs": (
            pa.map_(pa.string(), pa.int8()),
            [[("a", i), ("b", None)][: i % 3] for i in rows],
        ),
        "point": (pa.struct([("x", pa.int16())]), [{"x": i if i % 5 else None} for i in rows]),
    }
    arrays = {"id": pa.array(rows)}
    expected: list[dict[str, Any]] = [{"id": i} for i in rows]
    for place, (name, (kind, values)) in enumerate(columns.items()):
        values = [None if i % 23 == place + 3 else value for i, value in enumerate(values)]
        arrays[name] = pa.array(values, kind)
        for row, value in zip(expected, values, strict=True):
            row[name] = value
    arrays["either"] = pa.UnionArray.from_sparse(
        pa.array([i % 2 for i in rows], pa.int8()), [pa.array(rows), pa.array(map(str, rows))]
    )
    for i, row in enumerate(expected):
        row["either"] = {"tag": i % 2, "value": str(i) if i % 2 else i}
        row["padded"] = row["bounded"] = row["word"]

    folder.mkdir()
    (folder / "rows.jsonl").write_text("".join(as_json(row) + "\n" for row in expected))
    (folder / "counts.tsv").write_text("n\n" + "".join(f"{i}\n" for i in range(2000)))
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source.orc")
        pyarrow.orc.write_table(pa.table(arrays), source)
        select = "*, CAST(word AS char(9)) AS padded, CAST(word AS varchar(9)) AS bounded"
        common = [colconvert, str(source), "--quiet", "--select", select, "--stripe-size", "14000"]
        indexed = ["--stride", "25", "--bloom", "id,word,real,price,huge,day,wall,padded"]
        outputs = {
            f"{codec}.orc": [*indexed, "--compression", codec]
            for codec in ("none", "snappy", "zlib", "zstd", "lz4")
        }
        outputs["no-index.orc"] = ["--no-index"]
        outputs["table"] = ["--partition-by", "flag"]
        for name, options in outputs.items():
            subprocess.run([*common, *options, "-o", folder / name], check=True)
    counts = folder / "counts.tsv"  # Enough values for a sketch of registers.
    subprocess.run([colconvert, counts, "--quiet", "-o", folder / "counts.orc"], check=True)
    counts.unlink()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
