"""A tuned method remembers the samples that it was tuned on, and is never tested on them."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from genehive.contracts import Floats, Training
from genehive.errors import InputError
from genehive.validation.plan import OuterFold


def fingerprints(X: Floats) -> list[str]:
    """Identify each sample by its values, whatever it is called and however genes are ordered."""
    rows = (np.sort(row[~np.isnan(row)]).astype(np.float32) for row in X)
    return [hashlib.sha256(row.data).hexdigest()[:12] for row in rows]


def carried_over(tuned_on: Collection[str], before: Floats, after: Floats) -> tuple[str, ...]:
    """Return the fingerprints that the tuning's samples have once some genes are dropped."""
    return tuple(fingerprints(after[np.isin(fingerprints(before), list(tuned_on))]))


def on_unseen_samples(
    folds: list[OuterFold], training: Training, tuned_on: Collection[str]
) -> list[OuterFold]:
    """Keep in each fold's test set only the samples, and the groups, that no tuning saw."""
    if not tuned_on:
        return folds
    seen = np.isin(fingerprints(training.X), list(tuned_on))
    if training.groups is not None:
        seen = np.isin(training.groups, training.groups[seen])
    narrowed = [replace(fold, test=fold.test[~seen[fold.test]]) for fold in folds]
    kept = [fold for fold in narrowed if len(fold.test)]
    if len({code for fold in kept for code in training.labels[fold.test]}) < 2:
        raise InputError(
            "The method was tuned on these very samples, so they cannot validate it. "
            "Use other samples, or --no-validate."
        )
    return kept
