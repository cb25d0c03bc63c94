"""pyarrow's expressions as filters.

An Expression does not show its tree, but pickles as an Arrow file: the schema's metadata lists the
nodes in order, and the columns hold the literals and the options.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from . import _filters, _native
from ._filters import Column, Filter, Op, Untranslatable, Value

Path = tuple[str, ...]
_OPS = {
    "equal": Op.EQ,
    "not_equal": Op.NE,
    "less": Op.LT,
    "less_equal": Op.LE,
    "greater": Op.GT,
    "greater_equal": Op.GE,
}


@dataclass
class Call:
    name: str
    args: list[Any]  # Calls, paths and pyarrow scalars.
    options: Any = None


def parse(expression: pc.Expression) -> Any:
    file = pa.ipc.open_file(expression.__reduce__()[1][0])
    constants = file.get_batch(0)
    # Not schema.metadata, which is a dict and so loses repeated keys.
    entries = iter(_native.describe(file.schema.__arrow_c_schema__())[2])

    def node(key: bytes, value: bytes) -> Any:
        if key == b"literal":
            return constants.column(int(value))[0]
        if key == b"field_ref":
            return (value.decode(),)
        if key == b"nested_field_ref":
            return sum((node(*next(entries)) for _ in range(int(value))), ())
        if key != b"call":
            raise Untranslatable
        call = Call(value.decode(), [])
        while (entry := next(entries))[0] != b"end":
            if entry[0] == b"options":
                call.options = constants.column(int(entry[1]))[0]
            else:
                call.args.append(node(*entry))
        return call

    return node(*next(entries))


def columns_used(expression: pc.Expression) -> set[str] | None:
    """None if they cannot be told, as when fields are named by number."""

    def walk(node: Any) -> Iterator[str]:
        if isinstance(node, tuple):
            yield node[0]
        for arg in node.args if isinstance(node, Call) else ():
            yield from walk(arg)

    try:
        return set(walk(parse(expression)))
    except (Untranslatable, pa.ArrowException, RecursionError):
        return None


def _values(array: pa.Array) -> list[Value]:
    kind, types = array.type, pa.types
    if types.is_timestamp(kind):
        family, tick = "instant" if kind.tz else "timestamp", _filters.NANOS_IN[kind.unit[0]]
        return [Value(family, t and t * tick) for t in array.view(pa.int64()).to_pylist()]
    if types.is_date32(kind):
        family, array = "date", array.view(pa.int32())
    elif types.is_boolean(kind):
        family = "boolean"
    elif types.is_integer(kind) or types.is_decimal(kind):
        family = "number"
    elif types.is_float32(kind) or types.is_float64(kind):
        family = "real"
    elif kind in (pa.string(), pa.large_string(), pa.string_view()):
        family, array = "string", array.cast(pa.large_binary())
    elif kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        family = "binary"
    else:
        raise Untranslatable
    return [Value(family, value) for value in array.to_pylist()]


def _operands(node: Any, name: str) -> list[Any]:
    """The operands of a chain of one function."""
    if isinstance(node, Call) and node.name == name:
        return [operand for arg in node.args for operand in _operands(arg, name)]
    return [node]


@dataclass
class Translator:
    columns: dict[Path, Column]
    nan_is_greatest: bool  # As in SQL. In Arrow it is neither greater than anything, nor equal.

    def split(self, expression: pc.Expression) -> tuple[Filter | None, pc.Expression | None]:
        """What libcol applies, and what is left to apply to its rows."""
        try:
            conditions = _operands(parse(expression), "and_kleene")
        except (Untranslatable, pa.ArrowException, RecursionError):
            return None, expression
        pushed, left = [], []
        for condition in conditions:
            try:
                pushed.append(self.condition(condition))
            except (Untranslatable, RecursionError):
                left.append(condition)
        try:
            rest = reduce(pc.Expression.__and__, map(self.rebuild, left)) if left else None
        except (Untranslatable, RecursionError):
            rest = expression
        return _filters.join("and", pushed) if pushed else None, rest

    def rebuild(self, node: Any) -> pc.Expression:
        if isinstance(node, tuple):
            return pc.field(*node)
        if not isinstance(node, Call):
            return pc.scalar(node)
        if node.name == "is_in" and node.options["null_matching_behavior"].as_py() == 0:
            return self.rebuild(node.args[0]).isin(node.options["value_set"].values)
        if node.options is not None:
            raise Untranslatable
        return pc.Expression._call(node.name, [self.rebuild(arg) for arg in node.args])

    def column(self, node: Any) -> Column:
        if not isinstance(node, tuple) or node not in self.columns:
            raise Untranslatable
        return self.columns[node]

    def condition(self, node: Any) -> Filter:
        if not isinstance(node, Call):
            return _filters.compare(self.column(node), Op.EQ, Value("boolean", True))
        if node.name in ("and_kleene", "or_kleene"):
            parts = [self.condition(operand) for operand in _operands(node, node.name)]
            return _filters.join(node.name.removesuffix("_kleene"), parts)
        if node.name == "invert":
            return _filters.negate(self.condition(node.args[0]))
        if node.name in _OPS:
            left, right = node.args
            if isinstance(left, pa.Scalar):
                return self.comparison(right, _filters.MIRRORED[_OPS[node.name]], left)
            return self.comparison(left, _OPS[node.name], right)
        if len(node.args) != 1:
            raise Untranslatable
        return self.test(node.name, self.column(node.args[0]), node.options)

    def test(self, name: str, column: Column, options: Any) -> Filter:
        if name == "is_valid":
            return _filters.negate(_filters.is_null(column))
        if name == "is_null" and (options is None or not options["nan_is_null"].as_py()):
            return _filters.is_null(column)
        if name == "is_nan":
            return _filters.is_nan(column)
        if name == "starts_with" and not options["ignore_case"].as_py():
            return _filters.starts_with(column, options["pattern"].as_buffer().to_pybytes())
        if name == "is_in" and options["null_matching_behavior"].as_py() in (0, 1):
            if column.family == "real" and not self.nan_is_greatest:
                raise Untranslatable  # Arrow's sets tell -0.0 from 0.0.
            found = _filters.is_in(column, _values(options["value_set"].values))
            return _filters.join("and", [found, _filters.negate(_filters.is_null(column))])
        raise Untranslatable

    def comparison(self, node: Any, op: Op, scalar: Any) -> Filter:
        column = self.column(node)
        if not isinstance(scalar, pa.Scalar):
            raise Untranslatable
        [literal] = _values(pa.repeat(scalar, 1))
        if column.family == "real" and type(literal.value) is int and abs(literal.value) < 1 << 24:
            literal = Value("real", float(literal.value)) if literal.family == "number" else literal
        result = _filters.compare(column, op, literal)
        if column.family != "real" or self.nan_is_greatest:
            return result
        if math.isnan(literal.value):
            raise Untranslatable
        if op in (Op.GT, Op.GE):
            return _filters.join("and", [result, _filters.negate(_filters.is_nan(column))])
        return result
