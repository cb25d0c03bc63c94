"""A pyarrow Dataset that scans with libcol."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.fs

from ._expressions import Translator, columns_used
from ._reader import Reader
from ._scan import Scan

Projection = Sequence[str] | Mapping[str, pc.Expression] | None


class Scanner:
    """The reading methods of `pyarrow.dataset.Scanner`, which cannot be subclassed usefully."""

    def __init__(
        self,
        dataset: Dataset,
        columns: Projection = None,
        filter: pc.Expression | None = None,
        batch_size: int | None = None,
        *,
        nan_is_greatest: bool = False,
        **tuning: object,  # Arrow's read-ahead, pools and threads, which do not apply.
    ) -> None:
        if batch_size is None and dataset._reader.union_columns:
            batch_size = 2048  # DuckDB 1.5 misplaces a union's nulls in any longer Arrow batch.
        self._dataset, self._batch_size = dataset, batch_size
        self.dataset_schema = dataset.schema
        if dataset._filter is not None:
            filter = dataset._filter if filter is None else dataset._filter & filter
        self._pushed, self._rest = None, None
        if filter is not None:
            translator = Translator(dataset._reader.columns, nan_is_greatest)
            self._pushed, self._rest = translator.split(filter)

        names = self.dataset_schema.names
        columns = names if columns is None else columns
        self._columns, self._projection = list(columns), None
        if self._rest is not None or isinstance(columns, Mapping):
            self._projection = columns
            fields = columns.values() if isinstance(columns, Mapping) else map(pc.field, columns)
            used = [columns_used(e) for e in (*fields, self._rest) if e is not None]
            self._columns = [n for n in names if any(u is None or n in u for u in used)]

    def _finish(self, table: pa.Table) -> pa.Table:
        """Applies what libcol could not."""
        scanner = ds.dataset(table).scanner(self._projection, self._rest, use_threads=False)
        return scanner.to_table()

    def _scan(self, limit: int | None = None) -> Scan:
        return Scan(self._dataset._reader, self._columns, self._pushed, limit, self._batch_size)

    @property
    def projected_schema(self) -> pa.Schema:
        schema = pa.schema(self._scan(limit=0))
        return schema if self._projection is None else self._finish(schema.empty_table()).schema

    def to_reader(self) -> pa.RecordBatchReader:
        scan = self._scan()
        if self._dataset._on_scan is not None:
            self._dataset._on_scan(scan)
        reader = pa.RecordBatchReader.from_stream(scan)
        if self._projection is None:
            return reader
        tables = (self._finish(pa.Table.from_batches([batch])) for batch in reader)
        batches = (batch for table in tables for batch in table.to_batches() if batch.num_rows)
        return pa.RecordBatchReader.from_batches(self.projected_schema, batches)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        return iter(self.to_reader())

    def to_table(self) -> pa.Table:
        return self.to_reader().read_all()

    def count_rows(self) -> int:
        return sum(batch.num_rows for batch in self.to_reader())

    def head(self, num_rows: int) -> pa.Table:
        reader, batches = self.to_reader(), []
        while num_rows > 0 and (batch := next(reader, None)) is not None:
            batches.append(batch.slice(0, num_rows))
            num_rows -= batch.num_rows
        return pa.Table.from_batches(batches, reader.schema)

    def take(self, indices: Any) -> pa.Table:
        return self.to_table().take(indices)


class _ScannerMethod:
    """`scanner`, with each caller's own meaning of NaN.

    DuckDB passes `x > 5` meaning SQL's order, in which NaN is greatest, and does not check the rows
    again; in Arrow's order they would be lost. It alone calls the method through the class.
    """

    def __get__(self, dataset: Dataset | None, owner: type) -> Callable[..., Scanner]:
        if dataset is None:
            return partial(Scanner, nan_is_greatest=True)
        return partial(Scanner, dataset)


class Dataset(ds.FileSystemDataset):  # type: ignore[misc]
    """See `libcol.dataset`."""

    scanner = _ScannerMethod()

    def __init__(
        self,
        reader: Reader,
        on_scan: Callable[[Scan], object] | None = None,
        filter: pc.Expression | None = None,
    ) -> None:
        # Arrow's C++ cannot call back into this class. Code that goes straight to it must neither
        # crash nor see an empty table, so it finds one file, which cannot exist and says why.
        format, files = ds.IpcFileFormat(), pyarrow.fs.LocalFileSystem()
        notice = "/dev/null/a libcol dataset has no fragments: use its scanner() or to_table()"
        super().__init__([format.make_fragment(notice, files)], pa.schema(reader), format, files)
        self._reader, self._on_scan, self._filter = reader, on_scan, filter

    def __reduce__(self) -> Any:
        raise TypeError("a libcol dataset holds open files; pickle its path instead")

    def filter(self, expression: pc.Expression) -> Dataset:
        both = expression if self._filter is None else self._filter & expression
        return Dataset(self._reader, self._on_scan, both)

    def to_batches(self, *args: Any, **options: Any) -> Iterator[pa.RecordBatch]:
        return self.scanner(*args, **options).to_batches()

    def to_table(self, *args: Any, **options: Any) -> pa.Table:
        return self.scanner(*args, **options).to_table()

    def count_rows(self, filter: pc.Expression | None = None, **options: Any) -> int:
        return self.scanner([], filter, **options).count_rows()

    def head(self, num_rows: int, *args: Any, **options: Any) -> pa.Table:
        return self.scanner(*args, **options).head(num_rows)

    def take(self, indices: Any, *args: Any, **options: Any) -> pa.Table:
        return self.scanner(*args, **options).take(indices)

    def sort_by(self, *args: Any, **options: Any) -> ds.Dataset:
        return ds.dataset(self.to_table()).sort_by(*args, **options)

    def join(self, right_dataset: Any, *args: Any, **options: Any) -> ds.Dataset:
        if isinstance(right_dataset, Dataset):
            right_dataset = ds.dataset(right_dataset.to_table())
        return ds.dataset(self.to_table()).join(right_dataset, *args, **options)
