"""An exception for each col_status."""

from typing import NoReturn


class Error(Exception):
    """Any failure that libcol reports."""


class InvalidError(Error, ValueError):
    """A wrong argument, option or statement."""


class InputOutputError(Error, OSError):
    """The system, or the source of the data, failed to read or write."""


class CorruptError(Error):
    """A file is damaged, or is not ORC."""


class LimitError(Error):
    """A documented limit, or one that the caller set, was reached."""


class UnsupportedError(Error, NotImplementedError):
    """Valid input that libcol cannot use."""


class DataError(Error, ValueError):
    """A row or value does not fit."""


class ExistsError(Error, FileExistsError):
    """The output exists, and the mode does not allow for that."""


_BY_STATUS: dict[int, type[Exception]] = {
    1: InvalidError,
    2: MemoryError,
    3: InputOutputError,
    4: CorruptError,
    5: LimitError,
    6: UnsupportedError,
    7: DataError,
    8: ExistsError,
}


def throw(status: int, message: str) -> NoReturn:
    """Called by the native module."""
    raise _BY_STATUS.get(status, Error)(message)
