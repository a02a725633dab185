"""Figures of the genes' values."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import leaves_list, linkage

from genehive.report.charts import INK, WIDE, canvas, chart, colour, label

_DEVIATIONS_SHOWN = 2.5
_LETTERS_ACROSS = 95
_COLUMNS = 4


@chart
def heat_map(values: pd.DataFrame, classes: pd.Series | None) -> Figure:
    """Genes by samples. Samples go by class, or else by likeness, and genes by their top class."""
    scores = ((values - values.mean()) / values.std().replace(0, 1)).to_numpy()
    filled = np.nan_to_num(scores).clip(-_DEVIATIONS_SHOWN, _DEVIATIONS_SHOWN)
    figure, axes = canvas(WIDE, max(2.0, 1.1 + 0.2 * values.shape[1]))
    if classes is None:
        samples, genes = _by_likeness(filled), _by_likeness(filled.T)
        axes.set(xticks=[], xlabel=f"{len(values):,} samples, with similar ones together")
    else:
        codes, names = pd.factorize(classes, sort=True)
        samples, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
        means = pd.DataFrame(filled).groupby(codes).mean().to_numpy()
        genes = np.lexsort((-means.max(axis=0), means.argmax(axis=0)))
        edges, texts = np.cumsum(sizes) - 0.5, [label(name) for name in names]
        room = _LETTERS_ACROSS * (sizes[1:] + sizes[:-1]) / len(codes)
        lengths = np.array([len(text) for text in texts])
        fits = (lengths[1:] + lengths[:-1] < room).all()
        slant = {} if fits else {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(edges - sizes / 2, texts, **slant)
        axes.vlines(edges[:-1], -0.5, len(genes) - 0.5, INK, linewidth=1.2)
        axes.set_xlabel(f"{len(values):,} samples, a column each")
        figure.set_figheight(figure.get_figheight() + (0 if fits else 0.045 * lengths.max()))
    image = axes.imshow(
        scores[samples][:, genes].T,
        colormaps["RdBu_r"].with_extremes(bad="#999999"),
        vmin=-_DEVIATIONS_SHOWN,
        vmax=_DEVIATIONS_SHOWN,
        aspect="auto",
        interpolation="none",
    )
    axes.set_yticks(range(len(genes)), [label(name, 30) for name in values.columns[genes]])
    axes.tick_params("y", length=0)
    axes.spines[:].set_visible(False)
    key = figure.colorbar(image, ticks=[-2, 0, 2], label="z-score", pad=0.015, fraction=0.02)
    key.ax.spines[:].set_visible(False)
    return figure


@chart
def by_class(values: pd.DataFrame, classes: pd.Series, unit: str) -> Figure:
    """A panel for each gene, with a row of dots and a median for each class."""
    codes, names = pd.factorize(classes, sort=True)
    n_genes = values.shape[1]
    rows = -(-n_genes // _COLUMNS)
    columns = -(-n_genes // rows)
    height = rows * (0.8 + max(0.9, 0.23 * len(names))) + 0.3
    figure, grid = canvas(min(WIDE, 1.5 + 3 * columns), height, nrows=rows, ncols=columns)
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.05)
    heights = codes + np.random.default_rng(0).uniform(-0.25, 0.25, len(codes))
    medians, places = values.groupby(codes).median().to_numpy(), np.arange(len(names))
    dots = {"markersize": 4 if len(codes) < 300 else 2, "markeredgewidth": 0, "alpha": 0.75}
    for index, axes in enumerate(np.ravel(grid)):
        if index >= n_genes:
            axes.remove()
            continue
        gene = values.iloc[:, index].to_numpy()
        for code in range(len(names)):
            axes.plot(gene[codes == code], heights[codes == code], "o", c=colour(code), **dots)
        axes.vlines(medians[:, index], places - 0.4, places + 0.4, INK, linewidth=1.5, zorder=3)
        axes.set_title(label(values.columns[index], 20), y=1, weight="bold")
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        if index % columns:
            axes.set_yticks([])
        else:
            axes.set_yticks(places, [label(name) for name in names])
    figure.supxlabel(f"Expression ({unit})", fontsize="medium")
    return figure


def _by_likeness(rows: np.ndarray) -> np.ndarray:
    return leaves_list(linkage(rows, "ward")) if len(rows) > 1 else np.arange(len(rows))
