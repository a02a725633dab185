import json

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import genehive
from genehive.cli import app


class NearestMean(ClassifierMixin, BaseEstimator):
    """The least that a classifier can be: it gives calls, and no scores."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == name].mean(axis=0) for name in self.classes_])
        return self

    def predict(self, X):
        return self.classes_[((X[:, None] - self.means_) ** 2).sum(axis=2).argmin(axis=1)]


ESTIMATORS = [NearestMean(), make_pipeline(StandardScaler(), RidgeClassifier(alpha=5))]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_it_scores_subsets_as_scikit_learn_does(planted, estimator):
    data, folds = planted(shift=1), StratifiedKFold(4)
    X = data.X.to_numpy()
    expected = [
        cross_val_score(estimator, X[:, at], data.y, cv=folds).mean() for at in ([0, 9], [5])
    ]
    score = genehive.subset_scorer(X, data.y, estimator, folds)
    np.testing.assert_allclose(score([[0, 9], [5]]), expected)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_it_drives_a_selection_from_python(planted, estimator):
    data = planted(genes=8, shift=4)
    result = genehive.select(
        data,
        "f-test",
        search="forward",
        classifier=estimator,
        options={"fitness.cv": 2},
        max_genes=2,
        folds=2,
        repeats=1,
        jobs=1,
        track=False,
    )
    assert set(result.panel) <= {"g0", "g1", "g2"}
    assert result.held_out["balanced_accuracy"] > 0.85
    assert type(estimator).__name__ in (result.folder / "report.html").read_text(encoding="utf-8")
    assert not hasattr(estimator, "classes_")


def test_it_is_named_by_import_path_on_the_command_line(planted, tmp_path):
    data = planted(genes=8, shift=4)
    data.X.assign(**{"class": data.y}).to_csv("cohort.csv")
    command = (
        "select cohort.csv --method f-test --max-genes 2 --folds 2 --jobs 1 --no-track --out run "
        "--classifier sklearn.linear_model:RidgeClassifier --set classifier.alpha=5"
    )
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    record = json.loads((tmp_path / "run" / "result.json").read_text())
    assert record["method"]["classifier"]["options"]["alpha"] == 5
    assert genehive.load("run").predict(data.X)["call"].tolist() == data.y.tolist()
