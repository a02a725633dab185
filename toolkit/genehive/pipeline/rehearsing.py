"""Inner held-out answers, from which a fit learns how sure it may be and where to cut.

Genes fit the samples that chose them too well, so each inner fold has its own. A search that can
afford it brings those; for any other, as many of the fold's top-ranked genes stand in.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from genehive.contracts import Floats, InnerFold, Ints, Training
from genehive.errors import InputError
from genehive.method import DECISION_RULES, Method, Stage
from genehive.models.calibration import Calibration
from genehive.models.decision import Decision
from genehive.models.rules import Rule
from genehive.outcomes import Outcome
from genehive.outcomes.classes import as_classes
from genehive.pipeline.aligning import beyond_covariates
from genehive.pipeline.classifying import fit_rule
from genehive.pipeline.folds import stratified_splits
from genehive.pipeline.prefiltering import top_genes
from genehive.pipeline.preprocessed import Preprocessed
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
    choose_again: Callable[[Ints], Ints],
    rng: np.random.Generator,
) -> tuple[Calibration | None, Decision | None]:
    """``choose_again(rows)`` repeats the whole choice of genes on some of the samples."""
    training, outcome = samples.whole, samples.whole.outcome
    target = method.sensitivity or method.specificity
    if method.threshold and not rule.gives_probabilities:
        raise InputError(
            f"The classifier {method.classifier.name} gives no probabilities to set a threshold "
            "on. Use --sensitivity or --specificity, or another classifier."
        )
    if not (rule.gives_probabilities or target) or len(rule.classes) < 2:
        return None, None
    folds = found.inner_folds or stand_in_folds(training, found.panel, found.forced, rng)
    if target and not found.inner_folds:
        # A promised rate has to hold for this very search, whatever that costs.
        folds = [fold._replace(genes=choose_again(fold.train)) for fold in folds]
    rows, evidence = rehearse(method.classifier, samples, folds, rule.classes)
    y, calibration = np.searchsorted(rule.classes, training.labels), None
    if rule.gives_probabilities:
        calibration = Calibration.fit(evidence, y[rows], np.bincount(y) / len(y))
        if method.prevalence is not None:
            shares = as_classes(outcome).shares_of(method.prevalence)[rule.classes]
            calibration = calibration.for_population(shares / shares.sum())
    if calibration and method.threshold:
        positive = as_classes(outcome).stated_case()
        return calibration, Decision(positive, calibration.lead_at(method.threshold, positive))
    if not target:
        return calibration, None
    if len(np.unique(y[rows])) < 2:
        raise InputError("There are too few samples of a class to set a cut-off by. Add samples.")
    setting = Decision.for_sensitivity if method.sensitivity else Decision.for_specificity
    return calibration, setting(evidence, y[rows], as_classes(outcome).stated_case(), target)


def check_decision(method: Method, outcome: Outcome) -> None:
    """Refuse a cut-off or a prevalence that does not fit the outcome."""
    if any(getattr(method, name) for name in DECISION_RULES):
        as_classes(outcome).stated_case()
    if method.prevalence is not None:
        as_classes(outcome).shares_of(method.prevalence)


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
        beyond_covariates(training).X, training.labels, [train for train, _ in splits]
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
