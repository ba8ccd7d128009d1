"""A Parquet file, or a folder of them, read by pyarrow. Its rows count as lines, from 1."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm.tables.cells import clean, spell
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout
from anyglm.tables.source import check_total
from anyglm.tables.table import LEADING_COLUMNS, Cells, Table, reading

_BATCH_ROWS = 2**16
_UNMEASURED_BYTES = 2**27  # the most that is unpacked before it can be measured
_CELL_BYTES = 8


class Parquet(Table):
    def __init__(self, source: bytes | Path, decimal: str | None) -> None:
        self._arrow, self._decimal = require("pyarrow", "data"), decimal
        self._fractions: set[int] = set()
        # Converting a period registers pandas' own Arrow types, which otherwise read as integers.
        self._arrow.array(require("pandas", "data").array([], dtype="period[M]"))
        with reading("the Parquet file"):
            if isinstance(source, Path):
                self._parts = _parts_of(source)
            else:
                self._parts = [_Part(self._arrow.py_buffer(source), {})]
        self._names, self._rows = self._parts[0].names, sum(part.rows for part in self._parts)

    def layout(self, wanted: Sequence[str]) -> Layout:
        return Layout("", 0, [clean(name) for name in self._names], [], [])

    def cells(self, layout: Layout, positions: Collection[int]) -> Cells:
        if not self._rows:
            raise TableError("the file has no rows")
        leading = [
            at for at, name in enumerate(self._names[:LEADING_COLUMNS]) if self._is_small(name)
        ]
        with reading("the Parquet file"):
            pairs = [(part, self._names[at]) for at in positions for part in self._parts]
            check_total(part.stated_size(name) for part, name in pairs)
            check_total(size for part, name in pairs for size in part.text_sizes(name))
            columns = {at: self._column(at) for at in sorted({*leading, *positions})}
        lines = np.arange(1, self._rows + 1, dtype=np.int64)
        return Cells(lines, columns, stored_fractions=self._fractions)

    def _is_small(self, name: str) -> bool:
        """Whether an unused column is surely cheap to unpack, as in any table with totals."""
        if any(part.names.count(name) != 1 or part.is_nested(name) for part in self._parts):
            return False
        longest = max(part.stated_size(name) for part in self._parts)
        return self._rows * longest <= _UNMEASURED_BYTES

    def _column(self, position: int) -> Any:
        pieces = [
            self._arrow.table({"": self._plain(piece, position)})
            for part in self._parts
            for piece in part.pieces(self._names[position])
        ]
        whole = self._arrow.concat_tables(pieces, promote_options="permissive")[0].combine_chunks()
        whole.validate(full=True)
        if len(whole) != self._rows:
            raise TableError(f"the file is damaged: it states {self._rows} rows, not {len(whole)}")
        return whole if whole.type in ("int64", "double") else whole.cast("string").fill_null("")

    def _plain(self, piece: Any, position: int) -> Any:
        """Numbers as int64 or float64, and anything else as text."""
        types = self._arrow.types
        if types.is_dictionary(piece.type):
            piece = piece.dictionary_decode()
        if types.is_floating(piece.type) or types.is_decimal(piece.type):
            self._fractions.add(position)
        if piece.type == "float32":  # by way of its shortest digits, so that 0.1 stays 0.1
            return piece.cast("string").cast("float64")
        if piece.type in ("uint64", "large_string"):  # the first may not fit in an int64
            return piece.cast("string")
        if piece.type in ("string", "float64", "null") or types.is_integer(piece.type):
            return piece.cast("int64") if types.is_integer(piece.type) else piece
        if types.is_nested(piece.type):
            codes, distinct = np.arange(len(piece)), piece.to_pylist()
        else:
            codes, distinct = piece.to_pandas().factorize()  # -1 for a null, which takes the ""
        spelt = [*(spell(value, self._decimal) for value in distinct), ""]
        return self._arrow.array(spelt).take(codes % len(spelt))


class _Part:
    """One file. Its columns include the keys in its path, and a range that pandas had as index."""

    def __init__(self, source: Any, keys: Mapping[str, Any]) -> None:
        self._source = source
        with self._open() as file:
            self._schema, self._metadata = file.schema_arrow, file.metadata
        self.rows: int = self._metadata.num_rows
        indexes = (self._schema.pandas_metadata or {}).get("index_columns", [])
        ranges = {
            str(each["name"]): each for each in indexes if isinstance(each, dict) and each["name"]
        }
        self._ranges, self._keys = ranges, keys
        self.names: list[str] = self._schema.names
        self.names += [name for name in {**ranges, **keys} if name not in self.names]

    def is_nested(self, name: str) -> bool:
        return name in self._schema.names and bool(self._schema.field(name).type.num_fields)

    def pieces(self, name: str, rows: int = _BATCH_ROWS, **options: Any) -> Iterator[Any]:
        arrow = require("pyarrow", "data")
        if name in self._schema.names:
            with self._open(**options) as file:
                for batch in file.iter_batches(rows, columns=[name], use_threads=False):
                    yield batch.column(name)
        elif name in self._keys:
            yield arrow.repeat(self._keys[name], self.rows)
        elif index := self._ranges.get(name):
            yield arrow.array(index["start"] + index["step"] * np.arange(self.rows))
        else:
            raise TableError(f"the part {quote(str(self._source))} has no column {quote(name)}")

    def stated_size(self, name: str) -> int:
        """A run of equal values takes a few bytes in the file, so values are counted as well."""
        sizes = (
            max(chunk.total_uncompressed_size, max(_CELL_BYTES, width) * chunk.num_values)
            for chunk, width in self._chunks(name)
        )
        return max(sum(sizes), self.rows * max(_CELL_BYTES, len(str(self._keys.get(name)))))

    def text_sizes(self, name: str) -> Iterator[int]:
        """The file stores a repeated text once, so it is measured without repeating it."""
        chunks = [chunk for chunk, _ in self._chunks(name) if chunk.physical_type == "BYTE_ARRAY"]
        if not chunks:
            return
        is_delta = any("DELTA" in encoding for each in chunks for encoding in each.encodings)
        coded = [] if is_delta or self.is_nested(name) else [name]
        with self._open(read_dictionary=coded) as file:
            is_coded = hasattr(file.schema_arrow.field(name).type, "index_type")
        if is_coded:
            length = require("pyarrow.compute", "data").binary_length
            for piece in self.pieces(name, read_dictionary=coded):
                yield length(piece.dictionary).take(piece.indices).sum().as_py() or 0
        else:  # no text is longer than its chunk
            longest = max(each.total_uncompressed_size for each in chunks)
            rows = min(max(_UNMEASURED_BYTES // max(longest, 1), 1), _BATCH_ROWS)
            yield from (piece.nbytes for piece in self.pieces(name, rows))

    def _chunks(self, name: str) -> Iterator[tuple[Any, int]]:
        """A column's share of each group of rows, with the width of its values if that is fixed."""
        for at, leaf in enumerate(self._metadata.schema):
            if leaf.path == name or leaf.path.startswith(f"{name}."):
                for group in range(self._metadata.num_row_groups):
                    yield self._metadata.row_group(group).column(at), leaf.length

    def _open(self, **options: Any) -> Any:
        parquet = require("pyarrow.parquet", "data")
        return parquet.ParquetFile(self._source, page_checksum_verification=True, **options)


def _parts_of(folder: Path) -> list[_Part]:
    """In the order of their paths, where part 10 follows part 9."""
    if any((folder / log).exists() for log in ("_delta_log", ".hoodie")):
        raise TableError("this is a Delta or Hudi table, whose parts include old rows; export it")
    dataset = require("pyarrow.dataset", "data")
    parts = sorted(
        dataset.dataset(folder, format="parquet", partitioning="hive").get_fragments(),
        key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.path),
    )
    if not parts:
        raise TableError("the folder has no Parquet files")
    return [_Part(x.path, dataset.get_partition_keys(x.partition_expression)) for x in parts]
