import numpy as np
import pytest
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from genehive.pipeline.folds import stratified_splits


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_ungrouped_folds_are_those_of_scikit_learn(seed):
    y = np.random.default_rng(seed or 9).choice(4, 47, p=[0.5, 0.05, 0.3, 0.15])
    rng = None if seed is None else np.random.default_rng(seed)
    state = None if seed is None else int(np.random.default_rng(seed).integers(2**32))
    theirs = StratifiedKFold(5, shuffle=seed is not None, random_state=state).split(y, y)
    for ours, expected in zip(stratified_splits(5, y, None, rng), theirs, strict=True):
        assert list(map(list, ours)) == list(map(list, expected))


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("seed", [None, *range(12)])
def test_grouped_folds_are_those_of_scikit_learn(seed):
    data = np.random.default_rng(seed or 99)
    y, groups = data.choice([0, 1, 3], 90, p=[0.6, 0.05, 0.35]), 2 * data.integers(0, 60, 90)
    rng = None if seed is None else np.random.default_rng(seed)
    state = None if seed is None else int(np.random.default_rng(seed).integers(2**32))
    units, classes = np.unique([groups, y], axis=1)  # a group counts once in each of its classes
    theirs = StratifiedGroupKFold(5, shuffle=seed is not None, random_state=state)
    expected = [set(units[test]) for _, test in theirs.split(units, classes, units)]
    assert [set(groups[test]) for _, test in stratified_splits(5, y, groups, rng)] == expected
