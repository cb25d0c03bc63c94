"""Python arguments as the C options, in which zero stands for the default."""

import operator
from collections.abc import Sequence
from typing import Literal, get_args

from ._errors import InvalidError

TimeUnit = Literal["ns", "us", "ms", "s"]  # In the order of col_time_unit.


def count(name: str, value: int | None, bits: int = 32) -> int:
    if value is None:
        return 0
    if not 0 < operator.index(value) < 1 << bits:
        raise InvalidError(f"{name} must be from 1 to {(1 << bits) - 1}, not {value}")
    return value


def choice(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise InvalidError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def layout(time_unit: TimeUnit, string_views: bool) -> tuple[int, int]:
    return choice("time_unit", time_unit, get_args(TimeUnit)), bool(string_views)
