"""Writes this folder's two files with pyarrow, so that they lack libcol's additions."""

from pathlib import Path

import pyarrow as pa
from pyarrow import orc

for name, first in [("low", 0), ("high", 50)]:
    numbers = range(first, first + 100)
    columns = {
        "n": pa.array(numbers, pa.int32()),
        "s": [None if n % 10 == 0 else "x" * (n % 7) for n in numbers],
        "b": [n % 4 == 0 for n in numbers],
        "st": [{"f": n / 2} for n in numbers],
    }
    orc.write_table(pa.table(columns), Path(__file__).with_name(f"{name}.orc"))
