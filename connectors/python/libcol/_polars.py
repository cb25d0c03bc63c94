"""A Polars source. Predicates are read from their JSON form, which Polars may change: a node that
is not recognised only prunes less, because Polars' own predicate is applied to every batch."""

from __future__ import annotations

import io
import json
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from . import _filters, _native
from ._errors import UnsupportedError
from ._filters import Column, Filter, Op, Untranslatable, Value
from ._reader import Reader
from ._scan import Scan

Columns = dict[tuple[str, ...], Column]
_OPS = {"Eq": Op.EQ, "NotEq": Op.NE, "Lt": Op.LT, "LtEq": Op.LE, "Gt": Op.GT, "GtEq": Op.GE}
_JOINS = {"And": "and", "LogicalAnd": "and", "Or": "or", "LogicalOr": "or"}
_UNITS = {"Nanoseconds": "ns", "Microseconds": "us", "Milliseconds": "ms"}
# Polars' own unit of work. It copies a frame of several batches into one, so only small ones, as a
# filter leaves them, are put together.
_BATCH_ROWS = 100_000
_CHUNK_ROWS = _BATCH_ROWS // 2
_INTEGERS = {f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}


def _time(ticks: int, unit: str, zone: object) -> Value:
    return Value("instant" if zone else "timestamp", ticks * _filters.NANOS_IN[unit[0]])


def _literal(node: Any) -> Value:
    match node:
        case {"Literal": {"Scalar": dict(scalar)}} if len(scalar) == 1:
            [(kind, value)] = scalar.items()
        case _:
            raise Untranslatable
    match kind, value:
        case "Boolean", bool():
            return Value("boolean", value)
        case _, int() if kind in _INTEGERS:
            return Value("number", value)
        case "Decimal", [int(unscaled), _, int(scale)]:
            return Value("number", Decimal(f"{unscaled}e-{scale}"))
        case "Float64", float():
            return Value("real", value)
        case "Float32", float():
            return Value("real", struct.unpack("f", struct.pack("f", value))[0])
        case "String", str():
            return Value("string", value.encode())
        case "Binary", list():
            return Value("binary", bytes(value))
        case "Date", int():
            return Value("date", value)
        case "Datetime", [int(ticks), str(unit), zone] if unit in _UNITS:
            return _time(ticks, _UNITS[unit], zone)
    raise Untranslatable


def _literals(node: Any) -> list[Value]:
    """The values of an is_in, which only Polars can unpack."""
    if "Literal" not in node:
        raise Untranslatable
    series = pl.select(
        pl.Expr.deserialize(io.StringIO(json.dumps(node)), format="json")
    ).to_series()
    if not isinstance(series.dtype, pl.List) or len(series) != 1 or series.has_nulls():
        raise Untranslatable
    values = series[0]
    kind = values.dtype
    if values.has_nulls():
        raise Untranslatable
    if isinstance(kind, pl.Datetime):
        return [_time(ticks, kind.time_unit, kind.time_zone) for ticks in values.to_physical()]
    if kind == pl.String:
        return [Value("string", text.encode()) for text in values]
    if kind == pl.Date:
        return [Value("date", days) for days in values.to_physical()]
    if kind.is_numeric():
        return [Value("real" if kind.is_float() else "number", number) for number in values]
    raise Untranslatable


class _Translator:
    def __init__(self, columns: Columns, schema: pl.Schema) -> None:
        self.columns, self.schema = columns, schema

    def path(self, node: Any) -> tuple[str, ...]:
        match node:
            case {"Column": str(name)}:
                return (name,)
            case {"Function": {"input": [of], "function": {"StructExpr": {"FieldByName": name}}}}:
                return (*self.path(of), name)
            case {"Cast": {"expr": {"Column": name}, "dtype": {"Literal": to}}}:
                if self.is_widening(self.schema[name], to):
                    return (name,)
        raise Untranslatable

    @staticmethod
    def is_widening(kind: pl.DataType, to: Any) -> bool:
        match to:
            case {"Decimal": [precision, scale]} if isinstance(kind, pl.Decimal):
                return bool(scale == kind.scale and precision >= kind.precision)
            case "Int64":
                return kind.is_integer()
            case "Float64":
                return kind.is_float()
        return False

    def column(self, node: Any) -> Column:
        if (path := self.path(node)) not in self.columns:
            raise Untranslatable
        return self.columns[path]

    def condition(self, node: Any) -> Filter:
        """Exact, nulls included, so that it may be negated."""
        match node:
            case {"BinaryExpr": {"left": left, "op": op, "right": right}} if op in _JOINS:
                return _filters.join(_JOINS[op], [self.condition(left), self.condition(right)])
            case {"BinaryExpr": {"left": left, "op": op, "right": right}} if op in _OPS:
                if "Literal" in left:
                    mirrored = _filters.MIRRORED[_OPS[op]]
                    return _filters.compare(self.column(right), mirrored, _literal(left))
                return _filters.compare(self.column(left), _OPS[op], _literal(right))
            case {"Function": {"input": [operand], "function": {"Boolean": "Not"}}}:
                return _filters.negate(self.condition(operand))
            case {"Function": {"input": [of, *args], "function": {"Boolean": test}}}:
                return self.test(self.column(of), test, args)
            case {"Function": {"input": [of, prefix], "function": {"StringExpr": "StartsWith"}}}:
                if (literal := _literal(prefix)).family == "string":
                    return _filters.starts_with(self.column(of), literal.value)
        return _filters.compare(self.column(node), Op.EQ, Value("boolean", True))

    def test(self, column: Column, test: Any, args: list[Any]) -> Filter:
        match test, args:
            case "IsNull", []:
                return _filters.is_null(column)
            case "IsNotNull", []:
                return _filters.negate(_filters.is_null(column))
            case "IsNan", []:
                return _filters.is_nan(column)
            case "IsNotNan", []:
                return _filters.negate(_filters.is_nan(column))
            case {"IsIn": {"nulls_equal": False}}, [values]:
                return _filters.is_in(column, _literals(values))
            case {"IsBetween": {"closed": "Both" | "Left" | "Right" | "None" as ends}}, [low, high]:
                above = Op.GE if ends in ("Both", "Left") else Op.GT
                below = Op.LE if ends in ("Both", "Right") else Op.LT
                sides = [(above, _literal(low)), (below, _literal(high))]
                return _filters.join("and", [_filters.compare(column, *side) for side in sides])
        raise Untranslatable

    def necessary(self, node: Any) -> Iterator[Filter]:
        """Conditions that every matching row meets."""
        match node:
            case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
                yield from self.necessary(left)
                yield from self.necessary(right)
            case _:
                with suppress(Untranslatable, pl.exceptions.PolarsError):
                    yield self.condition(node)

    def translate(self, predicate: pl.Expr) -> Filter | None:
        try:
            parts = list(self.necessary(json.loads(predicate.meta.serialize(format="json"))))
        except (pl.exceptions.PolarsError, ImportError, RecursionError):  # Such as a Python UDF.
            return None
        return _filters.join("and", parts) if parts else None


class _Chunk:
    """The next batches of a stream. Polars reads a stream only to its end, all at once."""

    def __init__(self, stream: object) -> None:
        self.stream = stream

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.next_chunk(self.stream, _CHUNK_ROWS)


def lazy_frame(reader: Reader, on_scan: Callable[[Scan], object] | None) -> pl.LazyFrame:
    if reader.union_columns:
        raise UnsupportedError(
            f"column {reader.union_columns[0]} has a union, which Polars cannot hold; "
            "read the others with polars.DataFrame(libcol.scan(path, columns))"
        )
    schema = pl.DataFrame(Scan(reader, None, None, limit=0)).schema
    translator = _Translator(reader.columns, schema)

    def source(
        columns: list[str] | None,
        predicate: pl.Expr | None,
        n_rows: int | None,
        batch_size: int | None,
    ) -> Iterator[pl.DataFrame]:
        wanted = schema.names() if columns is None else columns
        used = [] if predicate is None else predicate.meta.root_names()
        # Polars asks for n_rows with a predicate when the limit comes first, so none is pushed.
        pushed = (
            None if predicate is None or n_rows is not None else translator.translate(predicate)
        )
        read = dict.fromkeys([*wanted, *used]) or schema.names()[:1]
        scan = Scan(reader, read, pushed, n_rows, _BATCH_ROWS)
        if on_scan is not None:
            on_scan(scan)
        chunk = _Chunk(scan.__arrow_c_stream__())
        while (frame := pl.Series(chunk).struct.unnest()).height:
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame[wanted] if wanted else frame

    return register_io_source(source, schema=schema)
