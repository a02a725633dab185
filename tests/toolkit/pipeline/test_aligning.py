import numpy as np
from sklearn.linear_model import LinearRegression

from genehive.contracts import Training
from genehive.outcomes import Survival, follow_up
from genehive.pipeline.aligning import align_cohorts

# The last cohort has one class only, and the codes of cohorts have a hole, as in a fold.
COHORTS = np.repeat([0, 2, 3], 20)
CLASSES = np.r_[np.arange(20) < 4, np.arange(20) < 15, np.ones(20)].astype(np.int64)
X = np.random.default_rng(0).normal(size=(60, 5)) + 3 * COHORTS[:, None] + 2 * CLASSES[:, None]


def test_shifts_are_those_of_a_regression_on_cohort_and_class():
    design = np.c_[COHORTS == 2, COHORTS == 3, CLASSES]
    shifts = design[:, :2] @ LinearRegression().fit(design, X).coef_[:, :2].T
    aligned = align_cohorts(Training(X, CLASSES, cohorts=COHORTS))
    np.testing.assert_allclose(aligned.X, X - shifts + shifts.mean(axis=0))


def test_cohorts_that_share_no_class_stay_as_they_are():
    np.testing.assert_allclose(align_cohorts(Training(X, CLASSES, cohorts=CLASSES)).X, X)


def test_without_classes_each_cohort_is_centred():
    y = follow_up(CLASSES, np.arange(60.0), COHORTS)
    aligned = align_cohorts(Training(X, y, cohorts=COHORTS, outcome=Survival())).X
    for cohort in (0, 2, 3):
        np.testing.assert_allclose(aligned[np.equal(COHORTS, cohort)].mean(axis=0), X.mean(axis=0))
