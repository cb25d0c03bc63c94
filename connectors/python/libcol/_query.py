"""Statements, as colquery runs them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from . import _native, _options


class Result:
    """The rows of a statement, for any Arrow consumer. Reading them again runs it again."""

    def __init__(self, run: Callable[[], object]) -> None:
        self._run = run
        self._unread = [run()]  # Started now, so that a wrong statement fails where it is made.

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        try:
            return self._unread.pop()
        except IndexError:
            return self._run()


def query(
    sql: str,
    *,
    time_unit: _options.TimeUnit = "ns",
    string_views: bool = False,
    check_utf8: bool = True,
    pushdown: bool = True,
    threads: int | None = None,
    memory: int | None = None,
) -> Result:
    """Runs one SELECT, EXPLAIN, SHOW, DESCRIBE or ANALYZE statement."""
    return Result(
        partial(
            _native.query,
            sql,
            _options.count("threads", threads),
            _options.count("memory", memory, 64),
            not pushdown,
            bool(check_utf8),
            _options.layout(time_unit, string_views),
        )
    )
