"""Inner held-out answers, from which a fit learns how sure it may be.

Genes fit the samples that chose them too well, so each inner fold has its own. A search that can
afford it brings those; for any other, as many of the fold's top-ranked genes stand in.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from genehive.contracts import Floats, InnerFold, Ints, Training
from genehive.errors import InputError
from genehive.method import Method, Stage
from genehive.models.calibration import Calibration
from genehive.models.decision import Decision
from genehive.models.rules import Rule
from genehive.pipeline.classifying import fit_rule
from genehive.pipeline.features import Preprocessed
from genehive.pipeline.folds import stratified_splits
from genehive.pipeline.prefiltering import top_genes
from genehive.pipeline.searching import Found

_INNER_FOLDS = 5


class Rehearsal(NamedTuple):
    """The rows that were held out, and the evidence for each of them, a column for each class."""

    rows: Ints
    evidence: Floats


def calibrate(
    method: Method,
    samples: Preprocessed,
    found: Found,
    rule: Rule,
    *,
    classifier: Stage,
    choose_again: Callable[[Ints], Ints],
    rng: np.random.Generator,
) -> tuple[Calibration | None, Decision | None]:
    """``choose_again(rows)`` repeats the whole choice of genes on some of the samples."""
    if not rule.gives_probabilities:
        return None, None
    training = samples.whole
    folds = found.inner_folds or stand_in_folds(training, found.panel, found.forced, rng)
    rows, evidence = rehearse(classifier, samples, folds, rule.classes)
    return Calibration.fit(evidence, np.searchsorted(rule.classes, training.labels[rows])), None


def stand_in_folds(
    training: Training, panel: Ints, forced: Ints, rng: np.random.Generator
) -> list[InnerFold]:
    try:
        splits = stratified_splits(_INNER_FOLDS, training.strata, training.groups, rng)
    except InputError:
        return []
    if len(panel) == len(forced):
        return [InnerFold(train, test, panel) for train, test in splits]
    scores = training.outcome.associations(
        training.X, training.labels, [train for train, _ in splits]
    )
    scores[:, forced] = np.inf
    return [
        InnerFold(*split, top_genes(row, len(panel)))
        for split, row in zip(splits, scores, strict=True)
    ]


def rehearse(
    classifier: Stage, samples: Preprocessed, folds: Sequence[InnerFold], classes: Ints
) -> Rehearsal:
    """A sample says nothing about a rule that never saw its class, and is left out."""
    rows, evidence = [np.empty(0, np.int64)], [np.empty((0, len(classes)))]
    for train, test, genes in folds:
        features = samples.features(genes)
        with suppress(InputError):  # A user's classifier may not fit so few samples.
            rule = fit_rule(classifier, features.take_samples(train))
            test = test[np.isin(features.labels[test], rule.classes)]
            if len(test) and len(rule.classes) > 1:
                part = np.full((len(test), len(classes)), -np.inf)
                part[:, np.searchsorted(classes, rule.classes)] = rule.evidence(features.X[test])
                rows.append(test)
                evidence.append(part)
    return Rehearsal(np.concatenate(rows), np.vstack(evidence))
