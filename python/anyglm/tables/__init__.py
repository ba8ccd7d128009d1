"""CSV, TSV, Excel and Parquet files, as people and programs save them."""

from anyglm.tables.errors import TableError
from anyglm.tables.reader import read_table
from anyglm.tables.source import MAX_FILE_BYTES

__all__ = ["MAX_FILE_BYTES", "TableError", "read_table"]
