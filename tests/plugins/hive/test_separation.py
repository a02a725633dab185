from itertools import combinations

import numpy as np
import pytest

from genehive.contracts import Training
from genehive.pipeline.stages import named_stage


def cohort(sizes, genes=12, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    noise = rng.normal(size=(len(y), genes)) + rng.normal(size=(len(y), 1))
    X = (noise + rng.normal(size=(len(sizes), genes))[y]) * rng.uniform(0.5, 2, genes) + 9
    return X, y


def separation(X, y, levels=None, **options):
    return named_stage("fitness", "separation", options).build(Training(X, y, levels=levels), None)


def transcription(X, y, subset, level_free=False):
    classes = [X[y == code] for code in np.unique(y)]
    covariance = sum(np.cov(rows.T, ddof=0) for rows in classes)
    covariance /= sum(1 - 1 / len(rows) for rows in classes)
    own, freedom = np.diag(covariance), len(y) - len(classes)
    scales = np.sqrt((freedom * own + 15 * np.median(own)) / (freedom + 15))
    r, trust = covariance / np.sqrt(np.outer(own, own)), freedom / (freedom + 300)
    r = 0.99 * (trust * r + (1 - trust) * r**3) + 0.01 * np.eye(len(r))
    covariance = r * np.outer(scales, scales)
    if level_free:
        profile, typical = np.mean([rows.mean(axis=0) for rows in classes], axis=0), np.median(own)
        profile, offset = profile - profile.mean(), 2 * typical / (len(classes) - 1)
        covariance += offset * np.eye(len(r)) + 10 * (typical + offset)
        covariance += 0.3 / (len(classes) - 1) * np.outer(profile, profile)
    inverse = np.linalg.inv(covariance[np.ix_(subset, subset)])
    gaps = [(a.mean(axis=0) - b.mean(axis=0))[list(subset)] for a, b in combinations(classes, 2)]
    bounds = [0.5 / (1 + gap @ inverse @ gap / 4) for gap in gaps]
    return (1 - 2 * np.mean(bounds)) * 0.995 ** len(subset)


@pytest.mark.parametrize("sizes", [(20, 9), (12, 5, 30, 2)])
def test_scores_match_a_plain_transcription(sizes):
    X, y = cohort(sizes)
    subsets = [(3,), (0, 5, 7), (1, 2), (2, 4, 11), tuple(range(12))]
    expected = [transcription(X, y, subset) for subset in subsets]
    assert separation(X, y).score(subsets) == pytest.approx(expected)


@pytest.mark.parametrize("sizes", [(20, 9), (6, 1, 8), (3,) * 30, (1, 1)])
@pytest.mark.parametrize("level_free", [False, True])
def test_additions_match_scores_whatever_was_asked_before(sizes, level_free):
    X, y = cohort(sizes, genes=30)
    X[:, 2], X[:, 4], X[:, 6] = 0.1, X[:, 3], y
    fitness = separation(X, y, np.zeros(len(y)) if level_free else None)
    for base in [(), (3,), (2, 3), (2, 3, 4, 6), (5, 6), tuple(range(25)), ()]:
        genes = np.setdiff1d(np.arange(30), base)
        expected = fitness.score([(*base, gene) for gene in genes])
        assert fitness.additions(base, genes) == pytest.approx(expected)


def test_a_copy_of_a_gene_and_a_constant_one_add_next_to_nothing():
    X, y = cohort((20, 20))
    X[:, 1], X[:, 2] = X[:, 0], 0.1
    alone, copied, constant = separation(X, y, size_penalty=0).score([(0,), (0, 1), (0, 2)])
    assert copied == pytest.approx(alone, rel=0.01)
    assert constant == pytest.approx(alone)


@pytest.mark.parametrize("sizes", [(20, 9), (12, 5, 30)])
def test_an_unknown_level_offsets_and_range_are_added_to_the_covariance(sizes):
    X, y = cohort(sizes)
    subsets = [(3,), (0, 5, 7), tuple(range(12))]
    expected = [transcription(X, y, subset, level_free=True) for subset in subsets]
    assert separation(X, y, levels=np.zeros(len(y))).score(subsets) == pytest.approx(expected)


def test_a_split_scores_as_its_rows_alone_would():
    X, y = cohort((12, 9, 1))
    splits = [(np.setdiff1d(np.arange(22), test), test) for test in np.arange(22).reshape(11, 2).T]
    subsets, whole = [(3,), (0, 5, 7)], separation(X, y)
    for (train, _), fitness in zip(splits, whole.on_splits(splits), strict=True):
        assert fitness.score(subsets) == pytest.approx(
            separation(X[train], y[train]).score(subsets)
        )
    assert whole.score(subsets) == pytest.approx(separation(X, y).score(subsets))
