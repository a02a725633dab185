"""Sums up the columns of a sample sheet, so that users can see what there is to ask."""

from collections import Counter
from typing import Any

import numpy as np

from genehive.dataset import Dataset
from genehive.errors import listing
from genehive.reading import roles
from genehive.reading.tables import texts_of

_MOST_LISTED, _LONGEST_ENTRY = 12, 60


def column_overview(dataset: Dataset) -> dict[str, dict[str, Any]]:
    """Return each column's number of ``missing`` cells, and its ``entries`` or their ``range``."""
    overview: dict[str, dict[str, Any]] = {}
    for name, column in () if dataset.annotations is None else dataset.annotations.items():
        cells = texts_of(column)
        sizes = Counter(filter(None, roles.unified(cells, [])))
        if not name or not sizes or cells == dataset.X.index.tolist():
            continue
        values, words = roles.numbers(cells)
        if len(sizes) > _MOST_LISTED and not words:
            span = np.nanquantile(values, [0, 0.5, 1]).tolist()
            found = {"range": span[::2], "median": span[1], "missing": int(np.isnan(values).sum())}
        else:
            found = {"entries": dict(sizes.most_common()), "missing": len(cells) - sizes.total()}
        overview[str(name)] = found
    return overview


def column_lines(overview: dict[str, dict[str, Any]]) -> list[str]:
    """A line for each column that divides the samples, and one for all that merely name them."""
    lines, naming, constant = [], [], []
    for name, found in overview.items():
        sizes = found.get("entries", {})
        if len(sizes) == 1 and not found["missing"]:
            constant.append(name)
        elif len(sizes) > _MOST_LISTED and 2 * len(sizes) > sum(sizes.values()):
            naming.append(name)
        else:
            if sizes:
                each = (f"{entry[:_LONGEST_ENTRY]} ({size:,})" for entry, size in sizes.items())
                said = listing(each, _MOST_LISTED)
            else:
                said = "{:g} to {:g}, median {:g}".format(*found["range"], found["median"])
            empty = f"; {found['missing']:,} empty" if found["missing"] else ""
            lines.append(f"{name}: {said}{empty}")
    for title, columns in (("Different in most samples", naming), ("The same in all", constant)):
        if columns:
            lines.append(f"{title}: {listing(columns, _MOST_LISTED)}.")
    return lines
