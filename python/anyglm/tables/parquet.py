"""A Parquet file, read by pyarrow. Its rows count as lines, from 1."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from anyglm._base.extras import require
from anyglm.tables.cells import clean
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout
from anyglm.tables.source import check_total
from anyglm.tables.table import Cells, Table, reading, spell

_BATCH_ROWS = 2**16
_UNMEASURED_BYTES = 2**27  # the most that is unpacked before it can be measured
_CELL_BYTES = 8


class Parquet(Table):
    def __init__(self, data: bytes, decimal: str | None) -> None:
        self._arrow, self._decimal = require("pyarrow", "data"), decimal
        with reading("the Parquet file"):
            self._open = partial(
                require("pyarrow.parquet", "data").ParquetFile, self._arrow.BufferReader(data)
            )
            self._file = self._open()
            self._fields = list(self._file.schema_arrow)
            self._names = [field.name for field in self._fields]

    def layout(self, wanted: Sequence[str]) -> Layout:
        return Layout("", 0, [clean(name) for name in self._names], [], [])

    def cells(self, layout: Layout, positions: Collection[int]) -> Cells:
        names = {position: self._names[position] for position in positions}
        pieces: dict[int, list[str]] = {position: [] for position in names}
        rows = 0
        with reading("the Parquet file"):
            check_total(self._stated_sizes(list(names.values())))
            check_total(self._text_sizes(list(names.values())))
            for batch in _batches(self._file, list(names.values())):
                rows += batch.num_rows
                for position, name in names.items():
                    pieces[position].append("\x00".join(self._spelt(batch.column(name))))
        if not rows:
            raise TableError("the file has no rows")
        types, kinds = self._arrow.types, [field.type for field in self._fields]
        return Cells(
            np.arange(1, rows + 1, dtype=np.int64),
            {position: "\x00".join(pieces.pop(position)) for position in names},
            stored_fractions=[
                position
                for position in names
                if types.is_floating(kinds[position]) or types.is_decimal(kinds[position])
            ],
        )

    def _chunks(self, names: list[str]) -> Iterator[Any]:
        metadata, nested = self._file.metadata, tuple(f"{name}." for name in names)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                if chunk.path_in_schema in names or chunk.path_in_schema.startswith(nested):
                    yield chunk

    def _stated_sizes(self, names: list[str]) -> Iterator[int]:
        """A run of equal values takes a few bytes in the file, so values are counted as well."""
        for chunk in self._chunks(names):
            yield max(chunk.total_uncompressed_size, _CELL_BYTES * chunk.num_values)

    def _text_sizes(self, names: list[str]) -> Iterator[int]:
        """The file stores a repeated text once, so it is measured without repeating it."""
        compute = require("pyarrow.compute", "data")
        for name in names:
            chunks = [each for each in self._chunks([name]) if "BYTE_ARRAY" in each.physical_type]
            if not chunks:
                continue
            field = self._file.schema_arrow.field(name)
            is_delta = any("DELTA" in encoding for each in chunks for encoding in each.encodings)
            is_flat = not field.type.num_fields and not is_delta
            file = self._open(read_dictionary=[name] * is_flat)
            if self._arrow.types.is_dictionary(file.schema_arrow.field(name).type):
                for (column,) in (batch.columns for batch in _batches(file, [name])):
                    lengths = compute.binary_length(column.dictionary).take(column.indices)
                    yield lengths.sum().as_py() or 0
            else:  # no text is longer than its chunk
                longest = max(each.total_uncompressed_size for each in chunks)
                rows = min(max(_UNMEASURED_BYTES // max(longest, 1), 1), _BATCH_ROWS)
                yield from (batch.nbytes for batch in _batches(file, [name], rows))

    def _spelt(self, column: Any) -> list[str]:
        types = self._arrow.types
        if types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if types.is_float32(column.type) or types.is_decimal(column.type):
            # By way of its shortest digits, so that 0.1 stays 0.1.
            column = column.cast(self._arrow.string()).cast(self._arrow.float64())
        values = column.to_pylist()
        if types.is_binary(column.type):  # older writers do not mark text as such
            values = [each and each.decode(errors="backslashreplace") or "" for each in values]
        return [spell(value, self._decimal) for value in values]


def _batches(file: Any, names: list[str], rows: int = _BATCH_ROWS) -> Any:
    return file.iter_batches(rows, columns=names, use_threads=False)
