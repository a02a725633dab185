from dataclasses import replace

import numpy as np
import pytest

import genehive
from genehive.validation.tuned_samples import marks, recognise

COPIES = {
    "renamed": lambda X: X.iloc[:, ::-1].add_prefix("x").rename(index="patient {}".format),
    "logged": np.arcsinh,
    "standardised": lambda X: (X - X.mean()) / X.std(),
    "normalised and rounded": lambda X: X.div(X.abs().sum(axis=1), axis=0).round(5),
    "filtered, under other gene names": lambda X: X.iloc[:, ::4].add_prefix("symbol"),
    "named after their files": lambda X: np.arcsinh(X).rename(
        index=lambda name: name.upper() + ".CEL"
    ),
}


@pytest.fixture(scope="module")
def cohort():
    data = genehive.read("example:srbct")
    names = [f"s{row}" for row in range(len(data.X))]
    return genehive.Dataset(data.X.set_axis(names), data.y.set_axis(names))


@pytest.mark.parametrize("copy", COPIES)
def test_samples_are_known_again_in_a_changed_copy(cohort, copy):
    tuning = np.arange(len(cohort.X)) % 4 > 0
    X = COPIES[copy](cohort.X)
    changed = genehive.Dataset(X, cohort.y.set_axis(X.index))
    np.testing.assert_array_equal(recognise(changed, marks(cohort.take_samples(tuning))), tuning)


def test_another_cohort_with_the_same_names_and_classes_is_new(planted):
    tuned_on = marks(planted(samples=60))
    assert not any(recognise(planted(samples=60, seed=s), tuned_on).any() for s in range(1, 11))


def test_the_marks_of_two_tunings_are_judged_apart(planted):
    first, second = planted(seed=1), planted(samples=60, seed=2)
    doubled = replace(first, X=2 * first.X)
    assert recognise(doubled, marks(first) + marks(second)).all()


def test_a_renormalised_copy_tests_the_same_samples_as_the_tuning(cohort):
    quick = {"repeats": 1, "track": False, "jobs": 1}
    tuning = genehive.tune(cohort, "f-test", trials=1, holdout=0.25, **quick)
    selected = genehive.select(replace(cohort, X=np.arcsinh(cohort.X)), tuning.method, **quick)
    assert selected.held_out["samples"] == tuning.record["samples"]["tested"] < 30
