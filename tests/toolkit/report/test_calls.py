import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from genehive.outcomes import Classes
from genehive.report import classes, roc
from genehive.report.charts import Band


def scored(members, scores, **columns):
    table = pd.DataFrame({"sample": range(len(scores)), "class": np.array(["a", "b"])[members]})
    return table.assign(score_a=-scores, score_b=scores, **columns)


def test_roc_is_averaged_within_folds_whose_scores_differ_in_scale():
    rng, fold, members = np.random.default_rng(0), np.repeat([0, 1], 40), np.arange(80) % 2
    score = (members + rng.normal(size=80)).round() + 100 * fold
    expected = np.mean([roc_auc_score(members[fold == f], score[fold == f]) for f in (0, 1)])
    heights, area = roc.class_curves(scored(members, score, repeat=0, fold=fold), "ab")["b"]
    assert np.trapezoid(heights, roc.FALSE_RATES) == pytest.approx(expected, abs=0.005)
    assert area == pytest.approx(expected)


def test_the_band_covers_the_true_curve():
    rng, members, covered = np.random.default_rng(0), np.arange(60) % 2, []
    for _ in range(40):
        table = scored(members, members + rng.normal(size=60))
        chart = roc.roc_chart(Classes(("a", "b")), roc.class_curves(table, "ab"), table)
        [band] = [mark for mark in chart.plots[0].marks if isinstance(mark, Band)]
        # One standard deviation apart, half of the controls pass where 84.1% of the cases do.
        low, high = (np.interp(0.5, band.x, edge) for edge in (band.low, band.high))
        covered.append(low <= 0.841 <= high and high - low < 0.7)
    assert np.mean(covered) >= 0.95


@pytest.fixture
def repeated():
    calls = {"once": ["a", "b"], "never": ["a", "a"], "always": ["b", ""]}
    rows = [(sample, "a", call) for sample, each in calls.items() for call in each]
    return pd.DataFrame([*rows, ("other", "b", "b")], columns=["sample", "class", "call"])


def test_every_sample_with_a_wrong_call_is_listed(repeated):
    found = [(row["sample"], row["calls"], row["times"]) for row in classes.miscalled(repeated)]
    assert found == [("always", ["b", "no call"], 2), ("once", ["b"], 2)]


def test_the_confusion_matrix_counts_each_sample_once(repeated):
    assert classes.confusion(repeated, ["a", "b"]).tolist() == [[1.5, 1, 0.5], [0, 1, 0]]
