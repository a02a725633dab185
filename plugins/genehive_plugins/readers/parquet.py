"""Parquet, in either orientation."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from genehive.reading import Source, check_size
from genehive_plugins.readers.binary import decoding

_COLUMNS_AT_ONCE = 2000


def read(source: Source) -> pd.DataFrame:
    with decoding("Parquet"), source.open() as stream:
        file = pq.ParquetFile(stream, pre_buffer=False)
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        frame = _table(file).to_pandas(use_threads=False)
    # Arrow would keep its buffers, about twice the size of the values, for the rest of the run.
    pa.default_memory_pool().release_unused()
    return frame


def _table(file: pq.ParquetFile) -> pa.Table:
    """Read a wide table in parts, since Arrow holds buffers for every column that it is reading."""
    schema = file.schema_arrow
    names = schema.names
    # Parts are asked for by name, which cannot tell repeated names apart.
    if len(names) <= _COLUMNS_AT_ONCE or len(set(names)) < len(names):
        return file.read(use_threads=False)
    columns = []
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        columns += file.read(names[start : start + _COLUMNS_AT_ONCE], use_threads=False).columns
    return pa.Table.from_arrays(columns, schema=schema)
