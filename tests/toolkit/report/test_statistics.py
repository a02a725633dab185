import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr, ttest_ind
from sklearn.metrics import roc_auc_score

from genehive.dataset import Dataset
from genehive.report import genes, performance


def test_effect_size_and_auc_equal_scipy_and_scikit_learn_despite_gaps(planted):
    data = planted(samples=45, classes=3)
    data.X["g2"] *= -1
    data.X.iloc[::7, 1] = np.nan
    for code, found in enumerate(genes.contrasts(data.X.iloc[:, :3], data.y)):
        gene = data.X.iloc[:, code].dropna()
        members = data.y[gene.index] == f"c{code}"
        t = ttest_ind(gene[members], gene[~members]).statistic
        assert found == {
            "class": f"c{code}",
            "higher": code != 2,
            "effect": pytest.approx(abs(t) * np.sqrt(1 / members.sum() + 1 / (~members).sum())),
            "auc": pytest.approx(roc_auc_score(members, gene * np.sign(t))),
        }


@pytest.mark.parametrize(
    ("positive", "expected"),
    [(None, [("c0", True), ("c1", True)]), ("c1", [("c1", False), ("c1", True)])],
)
def test_two_classes_are_described_from_the_positive_one(planted, positive, expected):
    data = planted()
    found = genes.contrasts(data.X.iloc[:, :2], data.y, positive)
    assert [(gene["class"], gene["higher"]) for gene in found] == expected


def test_substitutes_are_the_best_correlated_genes_outside_the_panel(planted):
    X = planted(genes=300, shift=0).X
    X["g1"], X["g7"], X["g8"] = X["g0"], np.exp(X["g0"]), X["g8"] / 2 - X["g0"]
    X["g9"], X["g10"] = 0.1, np.nan
    first, lonely = genes.substitutes(X, ["g0", "g2"], ["g0", "g1", "g2"])
    assert first == [("g7", pytest.approx(1)), ("g8", pytest.approx(spearmanr(X.g0, X.g8)[0]))]
    assert lonely == []


def test_depth_alone_gives_counts_no_effect():
    rng, deep = np.random.default_rng(0), np.arange(60) % 2
    counts = pd.DataFrame(rng.poisson(np.outer(1 + 3 * deep, rng.uniform(200, 900, 80))) * 1.0)
    data = Dataset(counts.rename(columns=str), pd.Series(deep.astype(str)))
    values, _ = genes.comparable_values(data, "counts")
    assert max(gene["effect"] for gene in genes.contrasts(values, data.y)) < 1


def test_roc_is_averaged_within_folds_whose_scores_differ_in_scale():
    rng, fold = np.random.default_rng(0), np.repeat([0, 1], 40)
    members = np.arange(80) % 2
    score = (members + rng.normal(size=80)).round() + 100 * fold
    table = pd.DataFrame({"repeat": 0, "fold": fold, "class": np.array(["a", "b"])[members]})
    table = table.assign(score_a=-score, score_b=score)
    expected = np.mean([roc_auc_score(members[fold == f], score[fold == f]) for f in (0, 1)])
    curve = performance.roc_curves(table, ["a", "b"])["b"]
    assert np.trapezoid(curve, dx=1 / (len(curve) - 1)) == pytest.approx(expected, abs=0.005)
    assert performance.class_areas(table, ["a", "b"])["b"] == pytest.approx(expected)
    assert performance.plain_brier(2) == pytest.approx(0.25)


def test_often_wrong_means_more_often_than_not():
    calls = {"half": "ab", "mostly": "bab", "always": "bcc", "never": "aa"}
    rows = [(sample, "a", call) for sample, each in calls.items() for call in each]
    found = performance.often_wrong(pd.DataFrame(rows, columns=["sample", "class", "call"]))
    assert [(row["sample"], row["calls"], row["wrong"], row["times"]) for row in found] == [
        ("always", ["c", "b"], 3, 3),
        ("mostly", ["b"], 2, 3),
    ]
