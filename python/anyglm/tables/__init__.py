"""CSV, TSV, Excel and Parquet files, as people and programs save them."""

from anyglm.tables.decoding import MAX_FILE_BYTES
from anyglm.tables.errors import TableError
from anyglm.tables.reader import read_table

__all__ = ["MAX_FILE_BYTES", "TableError", "read_table"]
