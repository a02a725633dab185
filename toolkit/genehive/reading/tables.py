"""What a reader returns: a ``Matrix`` if it knows the layout, else a ``Grid`` or a data frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from genehive.contracts import Bools, Floats, Ints
from genehive.errors import InputError, listing, unknown_name
from genehive.reading.cells import are_text, say_undetected, to_numbers
from genehive.reading.names import (
    SYMBOL,
    as_text,
    headings,
    is_a,
    made_unique,
    tidied,
    tidy,
)
from genehive.reading.source import check_size


@dataclass(frozen=True)
class Matrix:
    """Expression values whose layout is known. All but ``values`` is optional.

    Parameters
    ----------
    values
        Samples by genes, with NaN for a missing value.
    samples, genes
        Their names. Without them they are numbered: s1, s2 and g1, g2.
    annotations
        Facts about the samples, each with one entry for each sample.
    label_column
        The annotation that the format marks as the class.
    symbols
        A symbol for each gene, or "".
    notes
        What the user should know about how the file was read, in sentences.
    unit
        What the values are, if the file says so: "counts", "tpm", "intensity", "log" or "ct".
    undetected
        Marks the values that are NaN because the file says that nothing was detected.
    transcripts
        Whether the columns are transcripts, which add up to genes.
    layered
        Whether the format can hold several tables of values, so that ``Source.layer`` was heeded.
    """

    values: Any
    samples: Sequence[Any] | None = None
    genes: Sequence[Any] | None = None
    annotations: dict[str, Sequence[Any]] = field(default_factory=dict)
    label_column: str | None = None
    symbols: Sequence[Any] | None = None
    notes: tuple[str, ...] = ()
    unit: str | None = None
    undetected: Bools | None = None
    transcripts: bool = False
    layered: bool = False

    @classmethod
    def from_anndata(cls, data: Any, layer: str | None = None) -> Self:
        """Take the values of ``X``, a layer or ``raw``, and the annotations of ``obs``."""
        layers = {"X": data, **dict.fromkeys(filter(None, data.layers), data), "raw": data.raw}
        layers = {name: each for name, each in layers.items() if each is not None}
        if (layer := layer or "X") not in layers:
            raise unknown_name("layer", layer, layers)
        values = data.layers[layer] if layer in data.layers else layers[layer].X
        var = data.var if layer in data.layers else layers[layer].var
        others = listing(tidy(name) for name in layers if name != layer)
        if values is None:
            raise InputError(f"The AnnData has no X. Name a layer with --layer: {others}.")
        check_size(len(data.obs) * len(var))
        values = values.to_memory() if hasattr(values, "to_memory") else values
        symbols = [name for name in var if is_a(SYMBOL, str(name)) or name == "feature_name"]
        return cls(
            values.toarray() if hasattr(values, "toarray") else np.asarray(values),
            data.obs.index,
            var.index,
            dict(data.obs.items()),
            symbols=var[symbols[0]] if symbols else None,
            notes=(f"The values are {tidy(layer)}; --layer takes {others}.",) if others else (),
            layered=True,
        )


@dataclass(frozen=True)
class Grid:
    """A table under its header, with nothing decided about what its rows and columns are.

    Parameters
    ----------
    numbers
        Every cell's number, or NaN.
    word_rows, word_columns, words
        The cells that are neither numbers nor plainly missing.
    verbatim
        Some columns exactly as written, so that the ID 007 does not become 7.
    headed
        False if the file has no header, so that ``header`` is made up.
    layered
        As for a ``Matrix``.
    """

    header: list[str]
    numbers: Floats
    word_rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    word_columns: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    words: Sequence[str] = ()
    verbatim: dict[int, list[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    headed: bool = True
    layered: bool = False

    @cached_property
    def is_text(self) -> Bools:
        """Marks the words that do not stand for a missing or an undetected value."""
        return are_text(self.words)

    def undetected(self, rows: Any = slice(None), columns: Any = slice(None)) -> Bools | None:
        """Mark, in part of the table, the cells which say that nothing was detected, if any do."""
        gaps = np.flatnonzero(~self.is_text)
        said = gaps[say_undetected([self.words[word] for word in gaps.tolist()])]
        if not len(said):
            return None
        cells = np.zeros(self.numbers.shape, bool)
        cells[self.word_rows[said], self.word_columns[said]] = True
        cells = cells[rows][:, columns]
        return cells if cells.any() else None

    def column(self, place: int) -> list[str]:
        """Return a column as text."""
        if place in self.verbatim:
            return tidied(self.verbatim[place])
        return self._as_text(self.numbers[:, place], self.word_columns == place, self.word_rows)

    def row(self, place: int) -> list[str]:
        """Return a row as text."""
        return self._as_text(self.numbers[place], self.word_rows == place, self.word_columns)

    def text_columns(self) -> dict[str, Sequence[str]]:
        """Return every column as text, by name."""
        return {name: self.column(place) for place, name in enumerate(made_unique(self.header))}

    def with_verbatim(self, verbatim: dict[int, list[str]], decimal: str | None = None) -> Self:
        """Add the columns that are kept as written. Their numbers are filled in, in place."""
        places, height = np.array(list(verbatim), np.int64), len(self.numbers)
        cells = pa.array([cell for each in verbatim.values() for cell in each], pa.large_string())
        parsed, at, words = to_numbers(cells, decimal)
        self.numbers[:, places] = parsed.reshape(len(places), height).T
        columns, rows = np.divmod(at, height)
        return replace(
            self,
            word_rows=np.concatenate([self.word_rows, rows]),
            word_columns=np.concatenate([self.word_columns, places[columns]]),
            words=[*self.words, *words],
            verbatim=verbatim,
        )

    def _as_text(self, numbers: Floats, chosen: Any, places: Ints) -> list[str]:
        cells = list(map(as_text, numbers.tolist()))
        for word in np.flatnonzero(chosen).tolist():
            cells[places[word]] = tidy(self.words[word])
        return cells

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        """Take a data frame. Its index becomes the first column, unless it only counts rows."""
        check_size(frame.size)
        if frame.columns.nlevels > 1:
            raise InputError("The frame's columns have several levels. Keep one, with droplevel.")
        counts_rows = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
        levels = [] if counts_rows else frame.index.names
        header = headings([*map(as_text, levels), *texts_of(frame.columns)])
        is_real = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], bool)
        real = (frame if is_real.all() else frame.loc[:, is_real]).to_numpy(float, na_value=np.nan)
        # In the frame's own layout, since turning a matrix costs several copies' time.
        numbers = np.empty_like(real, shape=(len(frame), len(header)))
        numbers[:, len(levels) :][:, slice(None) if is_real.all() else is_real] = real

        others = {level: frame.index.get_level_values(level) for level in range(len(levels))}
        others |= {len(levels) + at: frame.iloc[:, at] for at in np.flatnonzero(~is_real).tolist()}
        return cls(header, numbers).with_verbatim(
            {place: texts_of(cells) for place, cells in others.items()}
        )


def named(given: Sequence[Any] | None, count: int, prefix: str) -> list[str]:
    """Return names as text, with a number for each that is lacking."""
    texts = [""] * count if given is None else texts_of(given)
    return [text or f"{prefix}{place + 1}" for place, text in enumerate(texts)]


def texts_of(values: Any) -> list[str]:
    """Return a sequence of anything as tidy text, with "" for what is missing."""
    cells = pd.Series(values, dtype=object)
    if pd.api.types.infer_dtype(cells, skipna=False) == "string":
        return tidied(cells.tolist())
    return tidied(list(map(as_text, cells.where(cells.notna(), "").tolist())))
