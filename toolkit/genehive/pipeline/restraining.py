"""Keeps genes from spoiling what the covariates tell by themselves.

The best of thousands of useless genes still fit the training samples, and then add only noise. So
the rule uses its genes only if they did better than the covariates alone on inner held-out samples.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from genehive.contracts import InnerFold
from genehive.errors import InputError
from genehive.method import Stage
from genehive.models.rules import Linear, Pairwise, Projected, Risk, Rule
from genehive.outcomes import Tested
from genehive.pipeline.classifying import fit_rule, frozen
from genehive.pipeline.preprocessed import Preprocessed
from genehive.pipeline.rehearsing import stand_in_folds
from genehive.pipeline.searching import Found

_UNUSED = "The genes added nothing to the covariates in inner folds, so they have no weight."


def restrained(
    classifier: Stage, samples: Preprocessed, found: Found, rule: Rule, rng: np.random.Generator
) -> tuple[Found, Rule]:
    """Return both as they are, or else a rule that passes over the panel's columns."""
    if not samples.clinical:
        return found, rule
    training, none = samples.whole, found.panel[:0]
    folds = found.inner_folds or stand_in_folds(training, found.panel, found.forced, rng)
    bare = [fold._replace(genes=none) for fold in folds]
    try:
        if not folds or _score(classifier, samples, folds) > _score(classifier, samples, bare):
            return found, rule
        features = samples.features(none)
        alone = frozen(fit_rule(classifier, features), features)
    except InputError:  # A user's classifier may not fit so few samples, or columns.
        return found, rule
    found = replace(found, inner_folds=bare, notes=[*found.notes, _UNUSED])
    return found, _after(len(found.panel), alone, features.X.shape[1])


def _score(classifier: Stage, samples: Preprocessed, folds: Sequence[InnerFold]) -> float:
    outcome, tested = samples.whole.outcome, []
    for train, test, genes in folds:
        features = samples.features(genes)
        rule = fit_rule(classifier, features.take_samples(train))
        tested.append(Tested(0, test, outcome.plain_answers(rule, features.X[test])))
    return outcome.score(samples.whole.labels, tested)


def _after(skipped: int, rule: Rule, width: int) -> Rule:
    """The same rule, on the ``width`` columns that follow some others."""
    kept = np.eye(skipped + width)[:, skipped:]
    if isinstance(rule, Linear | Pairwise | Risk) and type(rule) in (Linear, Pairwise, Risk):
        return replace(rule, weights=rule.weights @ kept.T)
    return Projected(rule.classes, kept, np.zeros(width), rule)
