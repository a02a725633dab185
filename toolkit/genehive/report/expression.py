"""Charts of the genes' values."""

from itertools import pairwise

import numpy as np
import pandas as pd

from genehive.arrays import Floats, Ints
from genehive.report.charts import (
    INK,
    Axis,
    Boxes,
    Chart,
    Dots,
    Line,
    Mark,
    Plot,
    cells,
    colour,
    strokes,
)

MOST_SAMPLES_DRAWN = 300
_FEWEST_OF_A_CLASS = 8
# ColorBrewer's RdBu, for z-scores from -2.5 to 2.5 in steps of a half.
_RAMP = "053061 2166ac 4393c3 92c5de d1e5f0 f7f7f7 fddbc7 f4a582 d6604d b2182b 67001f".split()
_SCORES = np.linspace(-2.5, 2.5, len(_RAMP))
_ROW, _COLUMNS = 18, 4
_FEW_DOTS = 120


def heat_map(values: pd.DataFrame, classes: pd.Series | None) -> Chart:
    """Genes by samples. Samples go by class, or else by likeness, and genes by their top class."""
    codes, names = _coded(classes, len(values))
    scores = ((values - values.mean()) / values.std().replace(0, 1)).fillna(0).to_numpy()
    rows = _some_of_each(codes)
    scores, codes = scores[rows].clip(_SCORES[0], _SCORES[-1]), codes[rows]
    marks: list[Mark] = []
    if classes is None:
        by_sample, _, by_gene = np.linalg.svd(scores, full_matrices=False)
        scores, genes = scores[np.argsort(by_sample[:, 0])], np.argsort(by_gene[0])
    else:
        means = np.array([scores[codes == code].mean(axis=0) for code in range(len(names))])
        genes = np.lexsort((-means.max(axis=0), means.argmax(axis=0)))
    shades = np.abs(scores[:, genes, None] - _SCORES).argmin(axis=2)
    marks += [cells(*np.nonzero(shades == at), colour=f"#{ink}") for at, ink in enumerate(_RAMP)]
    edges = np.r_[0, np.bincount(codes).cumsum()] - 0.5
    top, bottom = -1.5 if names else -0.5, len(genes) - 0.5
    for code, (name, (start, end)) in enumerate(zip(names, pairwise(edges), strict=False)):
        marks.append(Boxes(start, end, top, -0.8, colour=colour(code), name=name))
    marks.append(Line(*strokes((edges[1:-1],) * 2, (top, bottom)), colour=INK, width=1))
    x = Axis(limits=(edges[0], edges[-1]), hidden=True)
    y = Axis(limits=(top, bottom), names=tuple(values.columns[genes]))
    return Chart([Plot(marks, x, y, height=_ROW * max(4, bottom - top)), _key()], wide=True)


def by_class(values: pd.DataFrame, classes: pd.Series) -> Chart:
    """A plot for each gene, with a row of dots and a median for each class."""
    codes, names = _coded(classes, len(values))
    rows, places = _some_of_each(codes), np.arange(len(names))
    medians, codes = values.groupby(codes).median().to_numpy(), codes[rows]
    heights = (codes + np.random.default_rng(0).uniform(-0.27, 0.27, len(rows))).round(2)
    size = 5.5 if len(rows) <= _FEW_DOTS else 3.5

    def plot(title: str, gene: Floats, middles: Floats) -> Plot:
        marks: list[Mark] = [
            Dots(gene[own], heights[own], colour=colour(code), size=size, opacity=0.7)
            for code, own in enumerate(codes == places[:, None])
        ]
        marks.append(Line(*strokes((middles, middles), (places - 0.4, places + 0.4)), colour=INK))
        return Plot(
            marks, Axis("Normalised value"), Axis(names=names), title, max(90, 22 * len(names))
        )

    plots = list(map(plot, values.columns, values.to_numpy()[rows].T, medians.T))
    return Chart(plots, wide=len(plots) > 1, columns=_COLUMNS)


def _key() -> Plot:
    shades = zip(_SCORES, _RAMP, strict=True)
    marks: list[Mark] = [Boxes(z - 0.25, z + 0.25, 0, 1, colour=f"#{ink}") for z, ink in shades]
    x = Axis(
        "Standard deviations from the mean",
        limits=(-7, 7),
        names=("-2", "0", "+2"),
        places=(-2, 0, 2),
    )
    return Plot(marks, x, Axis(limits=(0, 1), hidden=True), height=8)


def _coded(classes: pd.Series | None, count: int) -> tuple[Ints, tuple[str, ...]]:
    if classes is None:
        return np.zeros(count, np.int64), ()
    codes, names = pd.factorize(classes, sort=True)
    return codes, tuple(names)


def _some_of_each(codes: Ints) -> Ints:
    """Return rows class by class: all of them, or a draw of as many as a chart can show."""
    share, rng, drawn = MOST_SAMPLES_DRAWN / len(codes), np.random.default_rng(0), []
    fewest = min(_FEWEST_OF_A_CLASS, 1 + MOST_SAMPLES_DRAWN // (codes.max() + 1))
    for code in range(codes.max() + 1):
        rows = np.flatnonzero(codes == code)
        count = max(fewest, round(share * len(rows)))
        drawn.append(np.sort(rng.permutation(rows)[:count]))
    return np.concatenate(drawn)
