"""Statistics for planners, from the files' footers alone."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

from . import _native
from ._filters import Kind, Scalar
from ._reader import Reader, Source

Bound = bool | int | float | Decimal | str | bytes | date | datetime | None


@dataclass(frozen=True)
class ColumnStats:
    """None stands for what the files do not say. Every value lies from `min` to `max`."""

    nulls: int | None
    distinct: int | None
    total_length: int | None
    max_length: int | None
    trues: int | None
    min: Bound
    max: Bound
    bounds_exact: bool


@dataclass(frozen=True)
class TableStats:
    partitions: int | None
    files: int | None
    rows: int | None
    stored_bytes: int | None
    raw_bytes: int | None
    columns: dict[str, ColumnStats]


def _known(
    counts: tuple[int, int, int, int, int],
) -> tuple[int | None, int | None, int | None, int | None, int | None]:
    a, b, c, d, e = (None if count < 0 else count for count in counts)
    return a, b, c, d, e


def _bound(scalar: Scalar, is_instant: bool, round_up: bool) -> Bound:
    """None where Python has no such value: a year past 9999, or a string that is not UTF-8."""
    with suppress(OverflowError, UnicodeDecodeError):
        match scalar.kind:
            case Kind.BOOLEAN:
                return bool(scalar.integer)
            case Kind.INTEGER:
                return scalar.integer
            case Kind.REAL:
                return scalar.real
            case Kind.DECIMAL:
                return Decimal(scalar.data.decode())
            case Kind.STRING:
                return scalar.data.decode()
            case Kind.BINARY:
                return scalar.data
            case Kind.DATE:
                return date(1970, 1, 1) + timedelta(scalar.integer)
            case Kind.TIMESTAMP:
                epoch = datetime(1970, 1, 1, tzinfo=timezone.utc if is_instant else None)
                micros = (scalar.nanos + 999 * round_up) // 1000
                return epoch + timedelta(seconds=scalar.integer, microseconds=micros)
    return None


def _column_stats(reader: Reader, name: str, is_instant: bool) -> ColumnStats:
    counts, minimum, maximum, exact = _native.column_stats(reader.handle, name)
    low, high = Scalar(*minimum), Scalar(*maximum)
    least, most = _bound(low, is_instant, False), _bound(high, is_instant, True)
    rounded = low.nanos % 1000 or high.nanos % 1000 or least is None or most is None
    return ColumnStats(*_known(counts), least, most, bool(exact) and not rounded)


def stats(path: Source) -> TableStats:
    """Row counts, sizes, distinct counts and bounds of a file or table. Reads no rows."""
    reader = Reader(path)
    columns = {
        column.name: _column_stats(reader, column.name, column.family == "instant")
        for column in reader.columns.values()
    }
    return TableStats(*_known(_native.table_stats(reader.handle)), columns)
