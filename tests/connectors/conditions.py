"""Random conditions, as trees that each engine's tests spell in their own way."""

import operator
from datetime import date, datetime
from decimal import Decimal

OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def condition(rng, pools, depth=2):
    if depth and rng.random() < 0.6:
        how = rng.choice(["AND", "AND", "OR", "NOT"])
        return how, *(condition(rng, pools, depth - 1) for _ in range(1 if how == "NOT" else 2))
    name = rng.choice(list(pools))
    how = rng.choice([*OPERATORS, *OPERATORS, "IN", "IN", "NULL", "PREFIX", "ODD"])
    if how == "IN":
        return how, name, rng.sample(pools[name], 2)
    if how == "PREFIX":
        return how, "s", rng.choice(["a", "é", "long"])
    if how == "ODD":  # No connector translates this one.
        return how, "id", None
    return how, "st.n" if name == "n" and rng.random() < 0.3 else name, rng.choice(pools[name])


def literal(value):
    match value:
        case bool() | int() | Decimal():
            return str(value)
        case float():
            return (
                f"CAST('{repr(value).replace('inf', 'Infinity').replace('nan', 'NaN')}' AS DOUBLE)"
            )
        case datetime():
            return f"TIMESTAMP '{value.replace(tzinfo=None)}'"
        case date():
            return f"DATE '{value}'"
    return "'" + value.replace("'", "''") + "'"


def sql(tree):
    """In what DuckDB's SQL and ours have in common."""
    match tree:
        case "NOT", operand:
            return f"NOT ({sql(operand)})"
        case "AND" | "OR" as how, left, right:
            return f"({sql(left)}) {how} ({sql(right)})"
        case "IN", name, values:
            return f"{name} IN ({', '.join(map(literal, values))})"
        case "NULL", name, _:
            return f"{name} IS NULL"
        case "PREFIX", name, prefix:
            return f"{name} LIKE '{prefix}%'"
        case "ODD", name, _:
            return f"{name} % 2 = 1"
        case how, name, value:
            return f"{name} {how} {literal(value)}"


def expression(tree, column, leaves):
    """For an engine whose expressions overload Python's operators."""
    match tree:
        case "NOT", operand:
            return ~expression(operand, column, leaves)
        case "AND" | "OR" as how, *sides:
            left, right = (expression(side, column, leaves) for side in sides)
            return left & right if how == "AND" else left | right
        case how, name, value:
            return (OPERATORS | leaves)[how](column(name), value)
