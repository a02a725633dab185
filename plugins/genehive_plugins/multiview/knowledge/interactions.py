"""Protein interactions, and equation 4 of the UMVMO-select paper.

Two genes without neighbours score 0. A pair that is listed twice has its higher score.
"""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from genehive.errors import InputError
from genehive_plugins.multiview.distances import Block
from genehive_plugins.multiview.knowledge.files import head, not_a, opened, table
from genehive_plugins.multiview.knowledge.identifiers import Aliases
from genehive_plugins.multiview.knowledge.overlap import Overlap

_WHAT = "a list of interactions"
_SCORE_HEADERS = ("combinedscore", "interactionscore", "score", "weight", "confidence")
_MITAB_SCORE = re.compile(r"(?:interaction-score|miscore):([\d.]+)")
_MITAB_SCORE_COLUMN = 14
_HITPREDICT_WIDTH, _HITPREDICT_SCORE_COLUMN = 15, 13


@dataclass(frozen=True)
class Network:
    """Scores between genes. ``genes`` includes those that are only linked to themselves."""

    genes: pd.Index
    scores: sparse.csr_array

    @classmethod
    def of(cls, pairs: pd.DataFrame, aliases: Aliases) -> Self:
        """Take the columns a, b and score. Each direction keeps its highest score."""
        genes, (first, second) = aliases.encode(pairs.a, pairs.b)
        best = pairs.score.groupby(first * len(genes) + second).max()
        rows, columns = np.divmod(best.index.to_numpy(), len(genes))
        entries = (best.to_numpy(np.float64) * (rows != columns), (rows, columns))
        scores = sparse.csr_array(entries, shape=(len(genes), len(genes)))
        scores.eliminate_zeros()
        return cls(genes, scores)

    def picker(self, genes: pd.Index) -> sparse.csr_array:
        """Return the matrix that picks these genes' rows; one that is absent gets zeros."""
        rows = self.genes.get_indexer(genes)
        present = np.flatnonzero(rows >= 0)
        entries = (np.ones(len(present)), (present, rows[present]))
        return sparse.csr_array(entries, shape=(len(genes), len(self.genes)))


def read_interactions(path: Path) -> pd.DataFrame:
    """Return a, b and score from STRING, HitPredict, MITAB, or an edge list, scored or not."""
    first_lines = head(path, _WHAT)
    last = next(line for line in reversed(first_lines) if line.strip())
    separator = next((each for each in "\t;," if each in last), None)
    rows = [line.split(separator) for line in first_lines]
    width = len(last.split(separator))
    is_mitab = width > _MITAB_SCORE_COLUMN and bool(_MITAB_SCORE.search(last))
    scored = _MITAB_SCORE_COLUMN if is_mitab else _score_column(path, rows, width)

    def is_edge(row: list[str]) -> bool:
        if len(row) != width or row[0].startswith("#"):
            return False
        return scored is None or bool(re.search(r"\d" if is_mitab else r"^\W*\d", row[scored]))

    preamble = next((number for number, row in enumerate(rows) if is_edge(row)), 0)
    with opened(path, _WHAT) as stream:
        pairs = table(
            stream,
            {0: "a", 1: "b"} | ({} if scored is None else {scored: "score"}),
            sep=separator or r"\s+",
            skiprows=preamble,
            quoting=csv.QUOTE_NONE if width > 3 and separator == "\t" else csv.QUOTE_MINIMAL,
        )
    if scored is None:
        return pairs.assign(score=1.0)
    texts = pairs.score.cat.categories
    numbers = texts.str.extract(_MITAB_SCORE, expand=False) if is_mitab else texts
    scores = pd.to_numeric(numbers.str.replace(",", "."), errors="coerce").to_numpy(np.float64)
    if len(faulty := texts[~(np.isfinite(scores) & (scores >= 0))]):
        raise InputError(
            f"{path} has the score {faulty[0]!r}. Give each interaction a number, 0 or more."
        )
    return pairs.assign(score=scores[pairs.score.cat.codes])


def _score_column(path: Path, rows: list[list[str]], width: int) -> int | None:
    if width in (2, 3):
        return 2 if width == 3 else None
    header = next(row for row in rows if len(row) == width)
    titles = [re.sub("[^a-z]", "", title.lower()) for title in header]
    if width == _HITPREDICT_WIDTH and "interactionscore" not in titles:
        return _HITPREDICT_SCORE_COLUMN
    for title in _SCORE_HEADERS:
        if title in titles:
            return titles.index(title)
    raise not_a(path, _WHAT, "it needs two columns of proteins, then perhaps one headed score")


class NeighbourSimilarity:
    """Equation 4, for blocks of the lower triangle. Neighbours may lie outside ``genes``."""

    def __init__(self, network: Network, genes: pd.Index) -> None:
        links = network.picker(genes) @ network.scores.maximum(network.scores.T)
        self._overlap = Overlap(links / (links.max() or 1))

    def __call__(self, start: int, stop: int) -> Block:
        shared, totals = self._overlap(start, stop), self._overlap.totals
        either = totals[start:stop, None] + totals[:stop] - shared
        return shared / np.maximum(either, np.float32(1e-30))
