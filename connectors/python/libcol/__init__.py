"""Indexed columnar files in Apache ORC format, as Arrow streams.

Only `dataset` needs pyarrow, and only `scan_polars` needs Polars.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from . import _native
from ._errors import (
    CorruptError,
    DataError,
    Error,
    ExistsError,
    InputOutputError,
    InvalidError,
    LimitError,
    UnsupportedError,
)
from ._options import TimeUnit
from ._query import Result, query
from ._reader import Reader, Source
from ._scan import Counters, Pruning, Scan, scan
from ._stats import ColumnStats, TableStats, stats
from ._write import WriteSummary, write

if TYPE_CHECKING:
    import polars

    from ._dataset import Dataset

__version__ = _native.version
__all__ = [
    "ColumnStats",
    "CorruptError",
    "Counters",
    "DataError",
    "Error",
    "ExistsError",
    "InputOutputError",
    "InvalidError",
    "LimitError",
    "Pruning",
    "Result",
    "Scan",
    "TableStats",
    "UnsupportedError",
    "WriteSummary",
    "dataset",
    "query",
    "scan",
    "scan_polars",
    "stats",
    "write",
]


def dataset(
    path: Source,
    *,
    time_unit: TimeUnit = "ns",
    string_views: bool = False,
    check_utf8: bool = True,
    threads: int | None = None,
    memory: int | None = None,
    on_scan: Callable[[Scan], object] | None = None,
) -> Dataset:
    """A `pyarrow.dataset.Dataset` whose filters prune with the files' indexes.

    DuckDB can query it by name. `on_scan` is given each scan as it starts, for its counters.
    """
    from ._dataset import Dataset

    reader = Reader(path, time_unit, string_views, threads, memory, check_utf8=check_utf8)
    return Dataset(reader, on_scan)


def scan_polars(
    path: Source,
    *,
    time_unit: TimeUnit = "ns",
    threads: int | None = None,
    memory: int | None = None,
    on_scan: Callable[[Scan], object] | None = None,
) -> polars.LazyFrame:
    """A LazyFrame whose projections, filters and limits reach the files.

    `on_scan` is given each scan as it starts, for its counters.
    """
    from ._polars import lazy_frame

    return lazy_frame(Reader(path, time_unit, True, threads, memory), on_scan)
