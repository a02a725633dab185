"""Turns clinical columns into numbers, in a way that a model can repeat."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from genehive.arrays import Bools, Floats
from genehive.dataset import Covariate
from genehive.errors import InputError, listing
from genehive.reading import roles
from genehive.reading.names import folded
from genehive.reading.tables import texts_of

_MOST_LEVELS = 20
_FEWEST_DISTINCT_NUMBERS = 8
"""With fewer, a column of numbers and words, such as grades 1, 2, 3 and X, is of categories."""


def describe_covariate(name: str, cells: Sequence[str], labelled: Bools) -> Covariate:
    """Decide from the labelled samples whether a column holds numbers or levels."""
    cells = list(compress(cells, labelled)) or cells
    values, words = roles.numbers(cells)
    distinct = len(np.unique(values[~np.isnan(values)]))
    if words and distinct >= _FEWEST_DISTINCT_NUMBERS:
        raise InputError(
            f"The covariate {name} has text among its numbers: {listing(words, 3)}. "
            "Correct it, or leave those cells empty."
        )
    entries = roles.unified(cells, []) if words else []
    sizes = Counter(each for each in entries if each and folded(each) not in roles.UNKNOWN)
    if (len(sizes) if words else distinct) < 2:
        raise InputError(f"The covariate {name} does not vary among these samples. Leave it out.")
    if len(sizes) > min(_MOST_LEVELS, max(3, sizes.total() // 2)):
        raise InputError(
            f"The covariate {name} has {len(sizes)} different entries ({listing(sizes, 3)}), too "
            "many to learn from. Combine them into a few, or leave it out."
        )
    baseline = min(sizes, key=lambda level: (-sizes[level], level), default=None)
    return Covariate(name, tuple(sorted(sizes, key=lambda level: (level != baseline, level))))


def encode_covariates(
    encoding: Sequence[Covariate], table: pd.DataFrame, strict: Bools | None = None
) -> pd.DataFrame:
    """Return a table's covariates as numbers, with NaN for a gap.

    An entry that the encoding does not know is refused or, outside the ``strict`` rows, a gap.
    """
    headings = {folded(str(name)): name for name in table}
    if absent := [each.name for each in encoding if folded(each.name) not in headings]:
        raise InputError(
            f"The covariates {listing(absent)} are needed, and the data lack them. "
            "Add those columns to the file, or give a sample sheet that has them with --labels."
        )
    blocks = []
    for covariate in encoding:
        name = covariate.name if covariate.name in table else headings[folded(covariate.name)]
        cells = texts_of(table[name])
        block = _encoded(covariate, cells)
        unread = compress(cells, np.isnan(block[:, 0]) & (True if strict is None else strict))
        if strange := [cell for cell in dict.fromkeys(unread) if folded(cell) not in roles.UNKNOWN]:
            raise InputError(
                f"The covariate {covariate.name} has {listing(strange, 3)}, where the model knows "
                f"{listing(covariate.levels, _MOST_LEVELS) or 'numbers'}. "
                "Write it as in training, or leave those cells empty."
            )
        blocks.append(block)
    columns = [column for each in encoding for column in each.columns]
    return pd.DataFrame(np.hstack(blocks), table.index, columns)


def _encoded(covariate: Covariate, cells: Sequence[str]) -> Floats:
    if not covariate.levels:
        return roles.numbers(cells)[0][:, None]
    place_of = {folded(level): at for at, level in enumerate(covariate.levels)}
    place_of |= {level: at for at, level in enumerate(covariate.levels)}
    places = np.array([place_of.get(cell, place_of.get(folded(cell), -1)) for cell in cells])
    block = np.eye(len(covariate.levels))[places, 1:]
    block[places < 0] = np.nan
    return block
