"""Parquet, in either orientation."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from genehive.reading import Source, check_size
from genehive_plugins.readers.binary import decoding


def read(source: Source) -> pd.DataFrame:
    with decoding("Parquet"), source.open() as stream:
        file = pq.ParquetFile(stream)
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        frame = file.read(use_threads=False).to_pandas(use_threads=False)
    # Arrow would keep its buffers, about twice the size of the values, for the rest of the run.
    pa.default_memory_pool().release_unused()
    return frame
