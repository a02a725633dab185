"""Adapts a predictor to another laboratory, from a reference cohort of its samples.

Each panel gene is given the mean and spread that training samples would have, were their classes
mixed as the reference's are. The rule stays as it is, so this serves every method.
"""

from dataclasses import replace

import numpy as np

from genehive.arrays import gene_means
from genehive.contracts import Floats, Ints
from genehive.errors import InputError, counted
from genehive.models.adaptation import Adaptation
from genehive.models.centroids import Centroids, bends_of, logs_of
from genehive.models.predictor import Predictor
from genehive.models.profile import FEWEST_GENES, MOST_SAMPLES, Profile, evenly
from genehive.models.shares import GRID, share_chances
from genehive.models.typicality import Typicality, are_flat, bounds, panel_measures

_FEWEST_UNLABELLED, _FEWEST_LABELLED, _FEWEST_FOR_EACH_CLASS = 10, 6, 4
_FEWEST_FOR_A_PROFILE, _LEAST_SHARE_IN_A_PROFILE = 20, 0.1
# How far each gene's change of spread is drawn toward the panel's common one.
_COMMON_FACTOR = 0.5
# A cohort is refused if it is this surely of one class, and yet no class gets this share.
_SURELY_ONE_CLASS, _CLEAR_SHARE = 0.8, 0.8
_NEARLY_ALL = 0.95
# In spans of the middle values. Beyond this, one broken sample would set the map.
_WILD = 3
# The panel's bounds widen by this, as a map of means and spreads leaves odd shapes as they are.
_LEEWAY = 1.2
# In standard errors.
_CONTRARY = 3.5
_LABEL_SOME = "Label about five samples of each class, and give them to genehive adapt."


def adapt_predictor(predictor: Predictor, X: Floats, y: Ints | None = None) -> Predictor:
    """Return a predictor for samples like ``X``, or raise an ``InputError`` with the remedy.

    ``X`` has the predictor's columns, as logarithms or not just as its training values were.
    ``y`` has class codes, negative where there is no label.
    """
    check, classes = predictor.check, predictor.rule.classes
    if check is None or not len(check.centroids.coherence):
        raise InputError("This model holds too little about its training samples. Select again.")
    centroids, panel = check.centroids, X[:, predictor.panel]
    sound = (np.isnan(panel).mean(axis=1) <= 0.5) & (check.may_be_flat | ~are_flat(panel))
    codes = np.full(len(X), -1)
    if y is not None and len(centroids.means) > 1:
        codes = np.where(np.isin(y, classes), np.searchsorted(classes, y), -1)
    X, codes = (X, codes) if sound.all() else (X[sound], codes[sound])
    _require_enough(codes, len(centroids.means))

    values = replace(predictor, adaptation=None).normalised(X)
    bends = None if centroids.bends is None else bends_of(values)
    logs = _tamed(logs_of(values, bends))
    _refuse_contradiction(centroids, logs[codes >= 0], codes[codes >= 0])
    # Each gene's own bend hides its offset from training, which the shares are told by.
    offsets = 0.0 if bends is None or centroids.bends is None else np.log(bends / centroids.bends)
    shares = _shares(centroids, logs + offsets, codes)
    targets, spreads = centroids.mixed(shares)
    adaptation = Adaptation(
        bends=bends,
        centres=logs.mean(axis=0),
        factors=_factors(logs.std(axis=0, ddof=1), spreads),
        targets=targets,
        target_bends=centroids.bends,
        samples=len(X),
        labelled=int(np.sum(codes >= 0)),
        shares=shares,
    )
    check = _check_for(check, X, adaptation.transform(values), shares)
    return replace(predictor, adaptation=adaptation, check=check)


def _require_enough(codes: Ints, n_classes: int) -> None:
    fewest = max(_FEWEST_UNLABELLED, _FEWEST_FOR_EACH_CLASS * n_classes)
    if len(codes) < fewest and np.sum(codes >= 0) < _FEWEST_LABELLED:
        labelled = f", or {_FEWEST_LABELLED} with labels" * (n_classes > 1)
        raise InputError(
            f"{counted(len(codes), 'usable sample')} cannot show how a laboratory differs. Adapt "
            f"to at least {fewest} of its samples{labelled}, or predict without adapting."
        )


def _refuse_contradiction(centroids: Centroids, logs: Floats, codes: Ints) -> None:
    """Labels can show what the values alone cannot: that they are upside down."""
    if len(codes) < _FEWEST_LABELLED:
        return
    expected = centroids.means[codes] - centroids.means[codes].mean(axis=0)
    agreement = ((logs - logs.mean(axis=0)) * expected / centroids.spreads**2).sum(axis=1)
    if agreement.mean() < -_CONTRARY * agreement.std(ddof=1) / np.sqrt(len(agreement)):
        raise InputError(
            "The panel's genes move against the labels. Check the labels, and give --values ct if "
            "these are Ct or delta-Ct."
        )


def _tamed(logs: Floats) -> Floats:
    """Fill the gaps, and pull in what lies far beyond a gene's other values."""
    logs = np.where(np.isnan(logs), gene_means(logs), logs)
    low, high = np.quantile(logs, [0.1, 0.9], axis=0, method="nearest")
    reach = _WILD * np.median(high - low) + (high - low)
    return logs.clip(low - reach, high + reach) if reach.any() else logs


def _shares(centroids: Centroids, logs: Floats, codes: Ints) -> Floats:
    if len(centroids.means) == 1:
        return np.ones(1)
    counts = np.bincount(codes[codes >= 0], minlength=len(centroids.means))
    if counts.sum() == len(codes):
        return counts / len(codes)
    chances = share_chances(centroids, logs, codes)
    shares = chances @ GRID / (chances @ GRID).sum()
    one_class = chances[:, GRID >= _NEARLY_ALL].sum() > _SURELY_ONE_CLASS
    if one_class and shares.max() < _CLEAR_SHARE and not counts.any():
        raise InputError(
            "These samples seem to be nearly all of one class, and which one cannot be told from "
            f"the laboratory's own effect. {_LABEL_SOME}"
        )
    return (counts + shares * np.sum(codes < 0)) / len(codes)


def _factors(spreads: Floats, wanted: Floats) -> Floats:
    if not (varies := spreads > 0).any():
        raise InputError("No panel gene varies among these samples. Adapt to different patients.")
    steps = np.log(wanted[varies] / spreads[varies])
    factors = np.full(len(spreads), np.median(steps))
    factors[varies] += (1 - _COMMON_FACTOR) * (steps - np.median(steps))
    return np.exp(factors)


def _check_for(check: Typicality, X: Floats, adapted: Floats, shares: Floats) -> Typicality:
    """Judge further genes by the reference, and allow the panel the distances that it shows."""
    profile, measures = None, np.empty((0, 2))
    if check.profile and len(X) >= _FEWEST_FOR_A_PROFILE:
        some = X[np.ix_(evenly(len(X), MOST_SAMPLES), check.profile.columns)]
        known = np.isnan(some).mean(axis=0) <= 0.5
        is_mixed = (
            shares >= _LEAST_SHARE_IN_A_PROFILE * len(shares) * check.centroids.shares
        ).all()
        if known.sum() >= FEWEST_GENES and is_mixed:
            profile, measures = Profile.fit(
                some[:, known],
                check.profile.columns[known],
                linear=check.profile.bend is not None,
                has_level=check.profile.typical is not None,
            )
    on_panel = panel_measures(check.centroids, adapted)
    usual, limits = bounds(on_panel, on_panel, measures)
    panel = slice(on_panel.shape[1])
    for ours, trained in ((usual, check.usual), (limits, check.limits)):
        ours[panel] = np.maximum(ours, trained)[panel]
    limits[panel] *= _LEEWAY
    return replace(check, profile=profile, usual=usual, limits=limits, is_adapted=True)
