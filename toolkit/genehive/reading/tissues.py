"""Finds tissues that are mixed within a class, as normal kidneys among staged tumours."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from genehive.arrays import Bools, Ints
from genehive.dataset import Dataset
from genehive.reading import names, roles
from genehive.reading.tables import texts_of
from genehive.values.logs import log_like

BARCODE_TYPE = "barcode_type"
"""The column that every cohort named by TCGA's barcodes can be asked for."""

_BARCODE = re.compile(r"(?i)TCGA[-._]\w\w[-._]\w{4}[-._]([01])\d")
_HEADS_TISSUE = re.compile(
    "(source)?tissue(type|name|source)?(ch1)?|(sample|specimen|cell)(type|source)(ch1)?"
    "|source(name)?(ch1)?|organ(ismpart)?"
)
_NORMAL = re.compile(
    r"(?i)(?<![a-z])(normal(?![a-z]|.?like)|adjacent|nat$)"
    r"|(?<![a-z])(non|para|peri).?(tumou?r|cancer|malignan|neoplas)"
)
_TUMOUR = re.compile(r"(?i)tumou?r|cancer|carcinoma|malignan|metasta|neoplas|[a-z]{3}oma\b")
_MOST_TISSUES = 3
"""More than these, with none in the majority, are a survey of tissues by design."""
_NEARLY_ALL = 0.9
_PLAIN_SHARE_OF_VARIANCE = 0.1
_GENES_EXAMINED = 2000


class Mixture(NamedTuple):
    """A column of tissues: the size of each, and the one that the question is likely about."""

    column: str
    sizes: dict[str, int]
    meant: str


def barcode_types(samples: Iterable[str]) -> list[str]:
    """Return "tumour" or "normal" for each of TCGA's barcodes, and "" for any other name."""
    found = (_BARCODE.match(sample.rpartition(":")[2]) for sample in samples)
    return [("tumour", "normal")[int(each[1])] if each else "" for each in found]


def mixed_tissues(dataset: Dataset) -> Mixture | None:
    """Return tissues that the outcome does not tell apart, unless the user has asked for them."""
    labelled = dataset.labelled
    y = (
        np.zeros(labelled.sum(), np.int64)
        if dataset.y is None
        else pd.factorize(dataset.y[labelled])[0]
    )
    sheet = {} if dataset.annotations is None else dict(dataset.annotations[labelled].items())
    columns = {str(name): texts_of(cells) for name, cells in sheet.items()}
    columns.setdefault(BARCODE_TYPE, barcode_types(dataset.X.index[labelled]))
    # Tumours against normals may well be asked across organs.
    across_organs = any(map(_NORMAL.search, dataset.classes))
    mixtures = []
    for name in sorted(columns, key=lambda name: not names.is_a(_HEADS_TISSUE, name)):
        heads_tissue = names.is_a(_HEADS_TISSUE, name)
        if name in dataset.outcome_columns or not (
            heads_tissue or _NORMAL.search(" ".join(columns[name]))
        ):
            continue
        entries = roles.unified(columns[name], [])
        sizes = dict(Counter(filter(None, entries)).most_common())
        known = np.array([entry is not None for entry in entries], bool)
        others = [entry for entry in sizes if not _NORMAL.search(entry)]
        if 0 < len(others) < len(sizes):
            tumours = list(filter(_TUMOUR.search, others))
            tissues = np.array([entry in others for entry in compress(entries, known)], np.int64)
            if (heads_tissue or tumours) and not _told_apart(tissues, y[known]):
                mixtures.append(Mixture(name, sizes, (tumours or others)[0]))
        elif heads_tissue and len(sizes) > 1 and not across_organs:
            commonest = next(iter(sizes))
            tissues = pd.factorize(pd.Series(entries)[known])[0]
            rows = labelled.copy()
            rows[labelled] = known
            if (
                (len(sizes) <= _MOST_TISSUES or 2 * sizes[commonest] > known.sum())
                and not _told_apart(tissues, y[known])
                and _share_of_variance(dataset, rows, tissues, y[known]) > _PLAIN_SHARE_OF_VARIANCE
            ):
                mixtures.append(Mixture(name, sizes, commonest))
    asked = {*dataset.settled, *(each.name for each in dataset.encoding)}
    return None if any(each.column in asked for each in mixtures) else next(iter(mixtures), None)


def _told_apart(tissues: Ints, y: Ints) -> bool:
    """Say whether nearly all samples of each tissue are in classes that are mostly of it."""
    table = np.zeros((y.max() + 1, tissues.max() + 1))
    np.add.at(table, (y, tissues), 1)
    at_home = table * (2 * table > table.sum(axis=1, keepdims=True))
    return bool((at_home.sum(axis=0) >= _NEARLY_ALL * table.sum(axis=0)).all())


def _share_of_variance(dataset: Dataset, rows: Bools, tissues: Ints, y: Ints) -> float:
    """The share of the variance within classes and cohorts that tissue explains, beyond chance."""
    X = dataset.X.to_numpy(np.float64)[:, :: dataset.X.shape[1] // _GENES_EXAMINED + 1]
    frame = pd.DataFrame(log_like(X[rows], dataset.values))
    strata = [y] if dataset.cohorts is None else [y, dataset.cohorts.to_numpy()[rows]]

    def variance(keys: list[Ints]) -> float:
        grouped = frame.groupby(keys)
        squares = np.nansum((frame - grouped.transform("mean")).to_numpy() ** 2)
        return float(squares / (len(frame) - grouped.ngroups)) if squares else 0.0

    within_classes = variance(strata)
    return 1 - variance([*strata, tissues]) / within_classes if within_classes else 0.0
