"""Fits the typicality check, and sets its bound on samples that are held out in turn."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from genehive.contracts import Floats, InnerFold, Ints
from genehive.models.centroids import Centroids
from genehive.models.profile import FEWEST_GENES, MOST_GENES, MOST_SAMPLES, Profile, evenly
from genehive.models.steps import Steps, apply_steps, normalising
from genehive.models.typicality import Typicality, are_flat, bounds, panel_measures
from genehive.pipeline.preprocessed import Preprocessed
from genehive.registry import registry
from genehive.values import Values

# Enough to place the classes and the bound, however large the cohort.
_MOST_PANELS, _MOST_WHOLE_SAMPLES = 1000, 200
# Cohorts are pooled to serve yet other laboratories, and a few cannot show how much those differ.
# Such a model judges by its panel alone, with bounds that are wider by this.
_ACROSS_LABORATORIES = 1.6
# Validation ranks every sample's further genes, so a large cohort has fewer.
_MOST_RANKED = 1_500_000
_FEWEST_PATIENTS, _FEWEST_TO_VARY = 8, 3


def further_genes(samples: Preprocessed, panel: Ints) -> Ints:
    """Return the genes that samples are judged by besides their panel: evenly spread, or none."""
    others = np.delete(np.arange(len(samples.columns)), panel)
    telling = len(others) >= FEWEST_GENES and samples.given.cohorts is None
    count = int(np.clip(_MOST_RANKED // len(samples.rows), FEWEST_GENES, MOST_GENES))
    return others[evenly(len(others), count if telling else 0)]


def fit_check(
    samples: Preprocessed, panel: Ints, further: Ints, places: Ints, folds: Sequence[InnerFold]
) -> Typicality:
    """``places`` are those of the ``further`` genes among the predictor's columns.

    Genes lie closer to their classes in the samples that chose them, so each of the ``folds``
    is measured by its own genes.
    """
    populations = samples.whole.outcome.populations(samples.whole.labels)
    steps, given = normalising(samples.steps), samples.given
    rows, normalised, linear = _normaliser(samples, panel, steps, populations)

    def centroids_of(X: Floats, among: Ints) -> Centroids:
        return Centroids.fit(X[among], populations[rows[among]], linear=linear, has_level=not steps)

    own = normalised(panel)
    centroids, held_out = centroids_of(own, np.arange(len(rows))), [np.empty((0, 2))]
    for train, test, genes in folds:
        taught, tested = (np.flatnonzero(np.isin(rows, each)) for each in (train, test))
        tested = tested[np.isin(populations[rows[tested]], populations[rows[taught]])]
        if len(tested):
            X = normalised(genes) if len(genes) else own
            held_out.append(panel_measures(centroids_of(X, taught), X[tested]))

    profile, measures = None, np.empty((0, 2))
    if len(further) and len(patients := _one_of_each(samples, populations)) >= _FEWEST_PATIENTS:
        chosen = samples.rows[patients[_across(populations[patients], MOST_SAMPLES)]]
        X = given.X[np.ix_(chosen, samples.columns[further])]
        profile, measures = Profile.fit(
            X, places, linear=given.values.is_linear, has_level=not steps
        )
    usual, limits = bounds(panel_measures(centroids, own), np.vstack(held_out), measures)
    if given.cohorts is not None:
        limits *= _ACROSS_LABORATORIES
    raw = samples.raw(panel).X
    flat = len(panel) < _FEWEST_TO_VARY or given.values.kind == "discrete" or are_flat(raw).any()
    return Typicality(
        centroids=centroids, profile=profile, usual=usual, limits=limits, may_be_flat=bool(flat)
    )


def _normaliser(
    samples: Preprocessed, panel: Ints, steps: Steps, populations: Ints
) -> tuple[Ints, Callable[[Ints], Floats], bool]:
    """Return some rows, what gives any genes' normalised values there, and if those are linear."""
    given, on_panel = samples.given, not steps or samples.panel_steps(panel)
    rows = _across(populations, _MOST_PANELS if on_panel else _MOST_WHOLE_SAMPLES)

    @cache
    def whole_samples() -> Floats:
        return apply_steps(steps, samples.on_rows(samples.rows[rows]).raw().X)

    def normalised(genes: Ints) -> Floats:
        own = samples.panel_steps(genes) if steps else ()
        if own is not None:
            raw = given.X[np.ix_(samples.rows[rows], samples.columns[genes])]
            return apply_steps(normalising(own), raw)
        if _changes(samples.steps[len(steps) :]):
            return whole_samples().take(genes, axis=1)
        return samples.whole.X[np.ix_(rows, genes)]

    values = given.values
    for step in steps:
        if gives := registry().get("preprocess", step.name).gives:
            values = Values(gives)
    return rows, normalised, values.is_linear


def _changes(steps: Steps) -> bool:
    """Whether any step does more than fill gaps."""
    return any(registry().get("preprocess", step.name).does != ("gaps",) for step in steps)


def _across(populations: Ints, most: int) -> Ints:
    """Return up to about ``most`` rows, spread evenly over the populations and missing none."""
    order = populations.argsort(kind="stable")
    firsts = np.unique(populations, return_index=True)[1]
    return np.union1d(order[evenly(len(order), most)], firsts)


def _one_of_each(samples: Preprocessed, populations: Ints) -> Ints:
    """Return a row for each patient and population, so that no replicate vouches for another."""
    if (groups := samples.whole.groups) is None:
        return np.arange(len(populations))
    return np.unique(np.column_stack([groups, populations]), axis=0, return_index=True)[1]
