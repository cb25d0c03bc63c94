"""Filter trees, and what the translations of pyarrow's and Polars' expressions share.

A translation gives up on whatever it is not sure of: the caller then applies the engine's own
expression to the rows that are left, so giving up costs time and never rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

from . import _native

Filter = tuple[str, tuple[Any, ...]]  # A col_filter_* builder and its arguments.
Kind = IntEnum("Kind", "NULL BOOLEAN INTEGER REAL DECIMAL STRING BINARY DATE TIMESTAMP", start=0)
Op = IntEnum("Op", "EQ NE LT LE GT GE", start=0)

MIRRORED = {Op.EQ: Op.EQ, Op.NE: Op.NE, Op.LT: Op.GT, Op.LE: Op.GE, Op.GT: Op.LT, Op.GE: Op.LE}
NANOS_IN = {"n": 1, "u": 1000, "m": 10**6, "s": 10**9}  # By a unit's first letter.


class Untranslatable(Exception):
    pass


class Scalar(NamedTuple):
    """A col_scalar."""

    kind: int
    integer: int = 0
    nanos: int = 0
    real: float = 0.0
    data: bytes = b""


class Value(NamedTuple):
    """A literal. Dates are days, and timestamps and instants nanoseconds, since 1970."""

    family: str
    value: Any


@dataclass(frozen=True)
class Column:
    name: str  # As libcol names it.
    family: str  # Only a literal of the same family compares alike in every engine.
    tick: int = 1  # Nanoseconds in a timestamp's Arrow unit, to which its values are floored.
    padded: bool = False  # SQL ignores trailing spaces in a char(n), and Arrow does not.


def _family(format: str) -> str:
    if format.startswith("ts"):
        return "timestamp" if format.endswith(":") else "instant"
    families = {"boolean": "b", "number": "c s i l d", "real": "f g", "date": "tdD"}
    families |= {"string": "u vu", "binary": "z vz"}
    code = format.partition(":")[0]
    return next((name for name, codes in families.items() if code in codes.split()), "nested")


def columns_of(schema: object) -> dict[tuple[str, ...], Column]:
    """By path: the columns of an Arrow schema, and those fields that a dotted name picks out."""

    def walk(fields: list[Any], parent: tuple[str, ...]) -> Iterator[tuple[Any, Column]]:
        for name, format, metadata, children in fields:
            path = (*parent, name)
            if parent and (".".join(path).lower() in top or any("." in part for part in path)):
                continue
            tick = NANOS_IN[format[2]] if format.startswith("ts") else 1
            padded = any(value.startswith(b"char") for _, value in metadata)
            yield path, Column(".".join(path), _family(format), tick, padded)
            if format == "+s":
                yield from walk(children, path)

    fields = _native.describe(schema)[3]
    top = {field[0].lower() for field in fields}
    return dict(walk(fields, ()))


def sql(text: str) -> Filter:
    return "sql", (text,)


def is_null(column: Column) -> Filter:
    return "is_null", (column.name,)


def negate(operand: Filter) -> Filter:
    return "not", (operand,)


def join(how: str, parts: Sequence[Filter]) -> Filter:
    """Joins one or more filters by "and" or "or", as a shallow tree."""
    half = len(parts) // 2
    return (how, (join(how, parts[:half]), join(how, parts[half:]))) if half else parts[0]


def _scalar(column: Column, literal: Value) -> Scalar:
    family, value = literal
    if family != column.family or value is None or (column.padded and value.endswith(b" ")):
        raise Untranslatable
    if family in ("timestamp", "instant"):
        if abs(value) >> 62 >= 10**9:
            raise Untranslatable
        return Scalar(Kind.TIMESTAMP, *divmod(value, 10**9))
    if family == "real":
        return Scalar(Kind.REAL, real=value)
    if family in ("string", "binary"):
        return Scalar(Kind[family.upper()], data=value)
    if family != "number":
        return Scalar(Kind[family.upper()], value)
    if isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
        return Scalar(Kind.INTEGER, value)
    digits = f"{Decimal(value):f}"
    if sum(map(str.isdigit, digits)) > 38:
        raise Untranslatable
    return Scalar(Kind.DECIMAL, data=digits.encode())


def compare(column: Column, op: Op, literal: Value) -> Filter:
    """With SQL's meaning, in which NaN is the greatest number."""
    scalar = _scalar(column, literal)
    if column.padded and op not in (Op.EQ, Op.NE):
        raise Untranslatable
    if column.tick == 1:
        return "compare", (column.name, op, scalar)

    # The engine sees floored values: x >= c from the first tick at or after c, and so on.
    def from_nanos(nanos: int) -> Filter:
        return "compare", (column.name, Op.GE, _scalar(column, Value(column.family, nanos)))

    at_least = from_nanos(literal.value + -literal.value % column.tick)
    above = from_nanos(literal.value - literal.value % column.tick + column.tick)
    equal = join("and", [at_least, negate(above)])
    positive = {Op.EQ: equal, Op.GE: at_least, Op.GT: above}
    opposite = {Op.NE: Op.EQ, Op.LT: Op.GE, Op.LE: Op.GT}
    return positive[op] if op in positive else negate(positive[opposite[op]])


def is_in(column: Column, literals: Sequence[Value]) -> Filter:
    if not literals or column.tick != 1:
        raise Untranslatable
    return "in", (column.name, [_scalar(column, literal) for literal in literals])


def is_nan(column: Column) -> Filter:
    return compare(column, Op.EQ, Value("real", float("nan")))


def starts_with(column: Column, prefix: bytes) -> Filter:
    """As a range of bytes, which needs no escaping."""
    low = compare(column, Op.GE, Value("string", prefix))
    if not prefix:
        return low
    if prefix[-1] == 0xFF:
        raise Untranslatable
    past = prefix[:-1] + bytes([prefix[-1] + 1])
    return join("and", [low, compare(column, Op.LT, Value("string", past))])
