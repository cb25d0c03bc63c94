"""Writing Arrow data as a file or a table."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Thread
from typing import Literal, Protocol, TypeVar, get_args

from . import _native
from ._options import choice, count

Mode = Literal["create", "overwrite", "append", "replace_partitions"]  # As col_write_mode.
_T = TypeVar("_T")


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


@dataclass(frozen=True)
class WriteSummary:
    rows: int
    output_bytes: int
    stripes: int
    files: int
    partitions: int
    schema: str


def _joined(items: str | Sequence[str] | None) -> str | None:
    return items if items is None or isinstance(items, str) else ",".join(items) or None


def _interruptibly(work: Callable[[object], _T]) -> _T:
    """Gives work a cancellation token and a thread, so that this one is free to hear Ctrl-C."""
    token = _native.new_cancel()
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            if outcome.set_running_or_notify_cancel():
                outcome.set_result(work(token))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        Thread(target=run).start()
        while wait([outcome], timeout=0.1).not_done:  # A signal to another thread ends no wait.
            pass
        return outcome.result()
    finally:
        _native.cancel(token)
        if not outcome.cancel():
            wait([outcome])


def write(
    data: ArrowStream,
    path: str | bytes | os.PathLike[str],
    *,
    mode: Mode = "create",
    compression: Literal["none", "snappy", "zlib", "zstd", "lz4"] = "snappy",
    level: int = 0,
    stride: int | None = None,
    stripe_size: int | None = None,
    bloom: str | Sequence[str] | None = None,
    fpp: float = 0.01,
    index: bool = True,
    select: str | Sequence[str] | None = None,
    where: str | None = None,
    sort_by: str | Sequence[str] | None = None,
    partition_by: str | Sequence[str] | None = None,
    strict_partitions: bool = False,
    max_partitions: int | None = None,
    max_files: int | None = None,
    file_size: int | None = None,
    threads: int | None = None,
    memory: int | None = None,
) -> WriteSummary:
    """Writes anything with `__arrow_c_stream__`. Nothing shows at `path` unless all of it does.

    The options mean what colconvert's do, and take the same text or a list of its items.
    """
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"{type(data).__name__} is not an Arrow stream, table or data frame")
    options = (
        choice("mode", mode, get_args(Mode)),
        compression,
        level,
        count("stride", stride),
        count("stripe_size", stripe_size, 64),
        _joined(bloom),
        fpp,
        not index,
        count("threads", threads),
        count("memory", memory, 64),
        _joined(select),
        where,
        _joined(sort_by),
        _joined(partition_by),
        bool(strict_partitions),
        count("max_partitions", max_partitions),
        count("max_files", max_files, 64),
        count("file_size", file_size, 64),
    )
    stream, notice = data.__arrow_c_stream__(), logging.getLogger("libcol").warning
    return WriteSummary(
        *_interruptibly(
            lambda token: _native.write(stream, os.fsencode(path), token, notice, *options)
        )
    )
