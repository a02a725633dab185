import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from genehive.contracts import Training
from genehive.pipeline.folds import stratified_splits
from genehive.validation.plan import Plan


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(2, 7), st.integers(2, 15))
def test_every_sample_is_tested_once_and_no_group_is_split(seed, n_folds, n_groups):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(n_groups), rng.integers(1, 6, n_groups)))
    y = np.unique(rng.integers(3, size=len(groups)), return_inverse=True)[1]
    splits = stratified_splits(n_folds, y, groups, rng)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    for train, test in splits:
        assert len(train) + len(test) == len(y)
        assert len(train)
        assert not set(groups[train]) & set(groups[test])


def test_groups_of_unequal_sizes_are_stratified_and_dealt_anew_in_each_repeat():
    groups = np.repeat(np.arange(10), np.arange(1, 11))
    training = Training(np.zeros((len(groups), 1)), groups % 2, groups)
    folds = Plan(5, 4).split(training, 0)
    assert all(sorted(np.unique(groups[fold.test]) % 2) == [0, 1] for fold in folds)
    repeats = {frozenset(tuple(f.test) for f in folds if f.repeat == at) for at in range(4)}
    assert len(repeats) == 4
