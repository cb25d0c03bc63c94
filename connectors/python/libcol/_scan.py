"""Scans: a projection and a filter, planned against the indexes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from . import _filters, _native, _options
from ._reader import Reader, Source


@dataclass(frozen=True)
class Pruning:
    """How many units a scan met at one level, and what let it skip them."""

    total: int
    by_partition: int
    by_min_max: int
    by_nulls: int
    by_bloom: int

    @property
    def kept(self) -> int:
        return self.total - self.by_partition - self.by_min_max - self.by_nulls - self.by_bloom


@dataclass(frozen=True)
class Counters:
    """Each level counts only within what survived the level above."""

    files: Pruning
    stripes: Pruning
    row_groups: Pruning
    rows_planned: int
    rows_estimated: int
    bytes_read: int
    rows_returned: int
    row_groups_wasted: int


class Scan:
    """Rows that any Arrow consumer can read, as often as it likes."""

    def __init__(
        self,
        reader: Reader,
        columns: Iterable[str] | None,
        where: _filters.Filter | None,
        limit: int | None = None,
        batch_rows: int | None = None,
        pushdown: bool = True,
    ) -> None:
        if limit == 0:  # Which the C API takes for no limit.
            where, limit = _filters.sql("FALSE"), None
        if isinstance(columns, str):
            columns = [columns]
        self._handle = _native.open_scan(
            reader.handle,
            None if columns is None else tuple(columns),
            _options.count("limit", limit, 64),
            _options.count("batch_rows", batch_rows),
            reader.threads,
            not pushdown,
            reader.check_utf8,
            reader.layout,
            where,
        )

    def __arrow_c_schema__(self) -> object:
        return _native.scan_schema(self._handle)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.scan_stream(self._handle)

    @property
    def counters(self) -> Counters:
        """What was pruned, and what the streams have read so far."""
        files, stripes, row_groups, totals = _native.scan_counters(self._handle)
        return Counters(Pruning(*files), Pruning(*stripes), Pruning(*row_groups), *totals)


def scan(
    path: Source,
    columns: Iterable[str] | None = None,
    where: str | None = None,
    *,
    limit: int | None = None,
    time_unit: _options.TimeUnit = "ns",
    string_views: bool = False,
    check_utf8: bool = True,
    batch_rows: int | None = None,
    pushdown: bool = True,
    threads: int | None = None,
    memory: int | None = None,
) -> Scan:
    """Scans an ORC file, a table directory, a glob or a binary file object.

    `where` is a SQL condition, applied exactly. A struct's field is named as "st.x".
    """
    condition = None if where is None else _filters.sql(where)
    partitions = condition if pushdown else None
    reader = Reader(path, time_unit, string_views, threads, memory, partitions, check_utf8)
    return Scan(reader, columns, condition, limit, batch_rows, pushdown)
