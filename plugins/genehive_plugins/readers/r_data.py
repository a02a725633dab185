"""R's own files, holding one matrix or data frame."""

import warnings
from dataclasses import replace
from typing import Any

import pandas as pd

from genehive.errors import InputError, import_extra, listing, unknown_name
from genehive.reading import Grid, Source, names
from genehive_plugins.readers.binary import decoding


def read(source: Source) -> Grid:
    rdata = import_extra("rdata", "r")
    is_single = source.name.lower().endswith(".rds")
    with decoding("R data"), source.open() as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about classes that have no Python counterpart
        parsed = rdata.parser.parse_data(stream.read(), extension=".rds" if is_single else ".rda")
        content = rdata.conversion.convert(parsed)
    objects = content if isinstance(content, dict) else {source.name: content}
    tables = {names.tidy(str(name)): each for name, each in objects.items() if _is_table(each)}
    if not tables:
        raise InputError(
            "This R data file holds no data frame or named matrix. In R, save one, as with "
            "saveRDS(assay(x), file) or saveRDS(exprs(x), file)."
        )
    if source.all_text:  # a sample sheet is the smallest
        tables = {"sheet": min(tables.values(), key=lambda each: each.size)}
    elif source.layer:
        if source.layer not in tables:
            raise unknown_name("layer", source.layer, tables)
        tables = {source.layer: tables[source.layer]}
    largest = max(each.size for each in tables.values())
    large = [name for name, each in tables.items() if each.size >= largest / 5]
    if len(large) > 1:
        raise InputError(f"The R data file holds {listing(large)}. Name one with --layer.")
    table = tables[large[0]]
    frame = table if isinstance(table, pd.DataFrame) else table.to_pandas().rename_axis(None)
    return replace(Grid.from_frame(frame), layered=True)


def _is_table(value: Any) -> bool:
    return isinstance(value, pd.DataFrame) or (hasattr(value, "to_pandas") and value.ndim == 2)
