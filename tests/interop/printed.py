"""Rows as orc-contents and colquery print them, in a form in which they can be compared."""

import json
import re
import struct
from decimal import ROUND_DOWN, Decimal

from programs import colquery, run


def parse_type(tokens):
    """(kind, children), from the tokens of a type such as struct<a:array<int>>."""
    kind, children = tokens.pop(0), []
    if kind in ("struct", "array", "map", "uniontype"):
        while tokens.pop(0) != ">" and tokens[0] != ">":
            if kind == "struct":
                del tokens[:2]
            children.append(parse_type(tokens))
        if not children:
            del tokens[0]
    return kind, children


def type_of(path):
    text = re.search(r'"type": "(.*)",\n', run("orc-metadata", path))[1]
    return parse_type(re.findall(r"`[^`]*`|[<>,:]|[^<>,:(]+(?:\(.*?\))?", text))


def canonical(value, type_):
    """One form for a value as either program prints it. liborc rounds floats and doubles."""
    kind, children = type_
    if value is None:
        return None
    if kind == "struct":
        fields = zip(value.items(), children, strict=True)
        return {name: canonical(field, child) for (name, field), child in fields}
    if kind == "array":
        return [canonical(item, children[0]) for item in value]
    if kind == "map":
        return [canonical(entry, ("struct", children)) for entry in value]
    if kind == "uniontype":
        return value["tag"], canonical(value["value"], children[int(value["tag"])])
    if kind == "float":
        return f"{struct.unpack('f', struct.pack('f', float(value)))[0]:.7g}"
    if kind == "double":
        return f"{float(value):.14g}"
    if kind == "binary":
        return value if isinstance(value, str) else bytes(map(int, value)).hex()
    if kind == "decimal(0,0)":  # Hive 0.11's has no scale. liborc keeps 6 digits, and we keep 10.
        return Decimal(value).quantize(Decimal("1e-6"), ROUND_DOWN)
    if kind.startswith("decimal"):
        return Decimal(value)
    if kind.startswith(("date", "timestamp")):
        return value.lstrip("0").removesuffix("Z").removesuffix(".0")  # liborc does not pad years.
    return value.rstrip(" ") if kind.startswith("char") else value


def parse_line(line):
    """Numbers stay text. liborc prints inf and nan bare."""
    line = re.sub(r'"(?:[^"\\]|\\.)*"|(-?inf|-?nan)', lambda m: f'"{m[1]}"' if m[1] else m[0], line)
    return json.loads(line, strict=False, parse_float=str, parse_int=str)


def assert_we_print(path, text):
    """Our rows of a file are those of `text`, which is JSON Lines in liborc's style."""
    type_ = type_of(path)
    ours = colquery("--format", "jsonl", f"SELECT * FROM '{path}'").split("\n")
    for line, expected in dict.fromkeys(zip(ours, text.split("\n"), strict=True)):
        if line == expected.replace('": ', '":').replace(', "', ',"'):
            continue  # Parsing millions of rows would take minutes.
        row = parse_line(line)
        if type_[0] != "struct":
            (row,) = row.values()
        got, wanted = canonical(row, type_), canonical(parse_line(expected), type_)
        assert got == wanted, f"{got} is not {wanted}"
