"""Parquet, in either orientation.

Arrow holds some 30 kB of buffers for each column that it is reading, and pandas copies them all.
Here a few columns at a time go straight into the matrix.
"""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from genehive.errors import InputError, listing
from genehive.reading import Grid, Source, check_size, names
from genehive.reading.tables import texts_of
from genehive_plugins.readers.binary import decoding

_CELLS_AT_ONCE = 100_000
_MOST_COLUMNS_AT_ONCE = 100


def read(source: Source) -> Grid:
    with decoding("Parquet"), source.open() as stream:
        file = pq.ParquetFile(stream)
        about = file.metadata
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        shape = about.num_rows, about.num_columns
        check_size(shape[0] * shape[1], unpacked, max(shape))
        return _grid(file)


def _grid(file: pq.ParquetFile) -> Grid:
    schema, height = file.schema_arrow, file.metadata.num_rows
    index, verbatim = _index(schema, height)
    # Lists are never unpacked: the size limit has not counted their entries.
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    left_out = {*index, *nested}
    header = index + [name for name in schema.names if name not in left_out]
    places = defaultdict(list)
    for place, name in enumerate(header):
        if place not in verbatim:
            places[name].append(place)

    numbers = np.empty((len(header), height))
    wanted = list(places)
    step = min(_MOST_COLUMNS_AT_ONCE, 1 + _CELLS_AT_ONCE // (height + 1))
    for start in range(0, len(wanted), step):
        part = file.read(wanted[start : start + step], use_threads=False)
        for name, column in zip(part.column_names, part.columns, strict=True):
            place, cells = places[name].pop(0), column.to_numpy()
            if cells.dtype.kind in "fiu" and place >= len(index):
                numbers[place] = cells
            else:
                verbatim[place] = texts_of(column.to_pylist())

    header = names.headings(["" if name.startswith("__index_level_") else name for name in header])
    notes = (f"Left out, as columns of lists: {listing(names.tidied(nested))}.",) if nested else ()
    return Grid(header, numbers.T, notes=notes).with_verbatim(verbatim)


def _index(schema: pa.Schema, height: int) -> tuple[list[str], dict[int, list[str]]]:
    """Return the names of pandas' index, and the cells of one that is stored as a range."""
    described = schema.pandas_metadata or {}
    if len(described.get("column_indexes", ())) > 1:
        raise InputError("The columns have several levels. Keep one, with pandas' droplevel.")
    levels = described.get("index_columns", [])
    if not levels or isinstance(levels[0], str):
        # A file keeps this description even after its rows or columns were cut.
        return [name for name in levels if schema.get_field_index(name) >= 0], {}
    name = levels[0]["name"]
    rows = range(*map(levels[0].get, ("start", "stop", "step")))
    if len(rows) != height or (name is None and rows == range(height)):
        return [], {}
    return [names.as_text(name)], {0: list(map(str, rows))}
