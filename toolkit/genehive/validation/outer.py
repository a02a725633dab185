"""One outer fold: fit on its training samples, then call its held-out ones."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.errors import InputError
from genehive.method import Method
from genehive.pipeline.classifying import class_scores, fit_classifier, gives_probabilities
from genehive.pipeline.fitting import Fit, child_seed, fit_transform, one_thread
from genehive.pipeline.prefiltering import top_genes
from genehive.validation.plan import OuterFold

CONTROLS = {
    "top_ranked": "the top-ranked genes",
    "random_panel": "a random panel",
    "all_genes": "all the genes",
}
_RANDOM_PANELS = 3
_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class FoldResult:
    """A fold's panel and held-out answers.

    ``controls`` has each control's calls, a row for each draw. ``by_size`` has the calls of the
    search's panels of other sizes.
    """

    fold: OuterFold
    panel: Ints
    calls: Ints
    scores: Floats
    probabilities: bool
    search_score: float | None
    search_accuracy: float | None
    cut_short: str | None
    seconds: float
    controls: dict[str, Ints] = field(default_factory=dict)
    by_size: dict[int, Ints] = field(default_factory=dict)
    candidates: int | None = None
    trace: list[tuple[int, float, int]] = field(default_factory=list)


def run_fold(
    method: Method, training: Training, fold: OuterFold, *, controls: bool = True
) -> FoldResult:
    """Fit and test one fold. Without ``controls``, the size curve is left out too."""
    started = time.perf_counter()
    fitted, X = fit_transform(method, training, fold.seed, rows=fold.train)
    seconds = time.perf_counter() - started
    with one_thread():
        held_out = fitted.preprocess(training.X[fold.test])
        on_panel, y = held_out[:, fitted.places(fitted.panel)], training.labels[fold.train]
        return FoldResult(
            fold,
            fitted.panel,
            fitted.classifier.predict(on_panel),
            class_scores(fitted.classifier, on_panel, training.n_classes),
            gives_probabilities(fitted.classifier),
            fitted.search.score if fitted.search else None,
            fitted.search.accuracy if fitted.search else None,
            fitted.cut_short,
            seconds,
            *(_other_panels(method, fitted, X, y, held_out, fold) if controls else ({}, {})),
            candidates=fitted.search.candidates if fitted.search else None,
            trace=fitted.search.trace if fitted.search else [],
        )


def _other_panels(
    method: Method, fitted: Fit, X: Floats, y: Ints, held_out: Floats, fold: OuterFold
) -> tuple[dict[str, Ints], dict[int, Ints]]:
    rng = np.random.default_rng(child_seed(fold.seed, 100))
    size, n_genes = len(fitted.panel), X.shape[1]

    def calls(genes: Ints | slice) -> Ints:
        return fit_classifier(method.classifier, X[:, genes], y).predict(held_out[:, genes])

    ranking = fitted.places(fitted.candidates)
    if not (method.prefilter and method.prefilter[-1].spec.ranks and len(ranking) >= size):
        ranking = top_genes(_explained_shares(X, y), size)
    drawn = [rng.choice(n_genes, size, replace=False) for _ in range(_RANDOM_PANELS)]
    draws: dict[str, Any] = dict(
        zip(CONTROLS, ([ranking[:size]], drawn, [slice(None)]), strict=True)
    )
    controls, by_size = {}, {}
    # A user's classifier may fit the panel but not, say, all the genes. The run goes on without.
    for name, panels in draws.items():
        with suppress(InputError):
            controls[name] = np.array([calls(genes) for genes in panels])
    for genes in fitted.path:
        with suppress(InputError):
            by_size[len(genes)] = calls(fitted.places(genes))
    return controls, by_size


def _explained_shares(X: Floats, y: Ints) -> Floats:
    """Return the share of each gene's variance that lies between classes, which ranks as F does.

    The f-test prefilter would make a method that needs no compiler load one, for a control.
    """
    members = y == np.unique(y)[:, None]
    weights = members / np.sqrt(members.sum(axis=1, keepdims=True))
    shares = []
    for block in np.array_split(X, 1 + X.size // _BLOCK_CELLS, axis=1):
        centred = block - block[0]  # so that a constant gene is exactly zero
        centred -= centred.mean(axis=0)
        total = np.einsum("ij,ij->j", centred, centred)
        shares.append(np.square(weights @ centred).sum(axis=0) / np.where(total, total, np.inf))
    return np.concatenate(shares).round(12)  # ties go to the earlier gene, whatever the rounding
