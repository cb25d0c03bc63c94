"""An open file, table or file-like object, and the form that its batches take."""

from __future__ import annotations

import errno
import logging
import os
import threading
from functools import cached_property
from typing import Any, Protocol

from . import _native, _options
from ._errors import Error
from ._filters import Column, Filter, columns_of


class BinaryFile(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, whence: int, /) -> object: ...
    def tell(self) -> int: ...


Source = str | bytes | os.PathLike[str] | BinaryFile


class _Input:
    """A file-like object as a read callback."""

    def __init__(self, file: BinaryFile) -> None:
        self.file = file
        self.lock = threading.Lock()
        self.opening = True
        self.failure: Exception | None = None

    def __call__(self, offset: int, size: int) -> bytes | int:
        try:
            with self.lock:
                self.file.seek(offset, os.SEEK_SET)
                parts = []
                while size and (part := self.file.read(size)):
                    parts.append(part)
                    size -= len(part)
            if size:
                raise EOFError(f"the file ended {size} bytes early")
            return b"".join(parts)
        except Exception as error:
            if self.opening:
                self.failure = error
            else:  # An Arrow stream carries only an errno to its consumer.
                logging.getLogger("libcol").exception("cannot read %r", self.file)
            return error.errno or errno.EIO if isinstance(error, OSError) else errno.EIO

    def open(self, memory: int) -> object:
        self.file.seek(0, os.SEEK_END)
        name = getattr(self.file, "name", None)
        if not isinstance(name, str | bytes):
            name = f"<{type(self.file).__name__}>"
        try:
            return _native.open_input(self, self.file.tell(), os.fsencode(name), memory)
        except Error as error:
            raise error from self.failure
        finally:
            self.opening = False


class Reader:
    def __init__(
        self,
        source: Source,
        time_unit: _options.TimeUnit = "ns",
        string_views: bool = False,
        threads: int | None = None,
        memory: int | None = None,
        partition_filter: Filter | None = None,
        check_utf8: bool = True,
    ) -> None:
        self.check_utf8 = bool(check_utf8)
        self.layout = _options.layout(time_unit, string_views)
        self.threads = _options.count("threads", threads)
        memory = _options.count("memory", memory, 64)
        if isinstance(source, str | bytes | os.PathLike):
            path = os.fsencode(source)
            self.handle = _native.open_path(path, self.threads, memory, partition_filter)
        elif hasattr(source, "read") and hasattr(source, "seek"):
            # A thread of ours would wait for the GIL, which a consumer may hold while it waits
            # for that thread. So a file object is only read by the thread that wants the rows.
            self.threads = 1
            self.handle = _Input(source).open(memory)
        else:
            raise TypeError(f"expected a path or a binary file, not {type(source).__name__}")

    def __arrow_c_schema__(self) -> object:
        return _native.reader_schema(self.handle, self.layout)

    @cached_property
    def columns(self) -> dict[tuple[str, ...], Column]:
        return columns_of(self.__arrow_c_schema__())

    @cached_property
    def union_columns(self) -> list[str]:
        """The columns that have a union anywhere in them."""

        def has_union(field: Any) -> bool:
            return field[1].startswith("+u") or any(map(has_union, field[3]))

        return [f[0] for f in _native.describe(self.__arrow_c_schema__())[3] if has_union(f)]
