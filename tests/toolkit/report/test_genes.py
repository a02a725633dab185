from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, false_discovery_control, ttest_ind
from sklearn.metrics import roc_auc_score

import genehive
from genehive.dataset import Dataset
from genehive.workflows.result import Result


@pytest.fixture
def described(tmp_path):
    def select(data, **options):
        result = genehive.select(data, out=tmp_path / "run", track=False, validate=False, **options)
        pd.testing.assert_frame_equal(
            Result.open(result.folder).genes, result.genes, check_dtype=False
        )
        return result

    return select


def given(*genes, classifier="lda"):
    """Options for a panel of these genes, on their values as they are."""
    stages = {"preprocess": "zscore", "prefilter": "none", "search": "none"}
    return {
        "method": "f-test",
        "include": genes,
        "max_genes": len(genes),
        "classifier": classifier,
        **stages,
    }


def test_the_figures_equal_those_of_scipy_and_scikit_learn(planted, described):
    data = planted(samples=45, classes=3, signal=3)
    data.X["g2"] *= -1
    table = described(data, **given("g0", "g1", "g2")).genes
    adjusted = false_discovery_control(
        f_oneway(*(part for _, part in data.X.groupby(data.y))).pvalue
    )
    for code, row in table.iterrows():
        gene, members = data.X[row["gene"]], data.y == f"c{code}"
        t = ttest_ind(gene[members], gene[~members]).statistic
        assert (row["class"], row["direction"]) == (f"c{code}", "lower" if code == 2 else "higher")
        assert row["effect_size"] == pytest.approx(t * np.sqrt(1 / 15 + 1 / 30))
        assert row["auc"] == pytest.approx(roc_auc_score(members, gene * np.sign(t)))
        assert row["p_adjusted"] == pytest.approx(adjusted[code], rel=1e-6)
        assert row["log2_fold_change"] == pytest.approx(
            gene[members].mean() - gene[~members].mean()
        )


@pytest.mark.parametrize("classifier", ["shrunken-lda", "svm"])
@pytest.mark.parametrize("positive", ["c0", "c1"])
def test_weights_are_the_models_and_point_to_the_positive_class(
    planted, described, classifier, positive
):
    data = replace(planted(), positive_class=positive)
    result = described(data, **given("g0", "g1", classifier=classifier))
    table, calls = result.genes, result.model.predict(data)
    assert set(table["class"]) == {positive}
    assert ((table["weight"] > 0) == (table["direction"] == "higher")).all()
    X = data.X[result.panel]
    if classifier == "svm":
        evidence = calls[f"score_{positive}"]
    else:
        evidence = np.log(calls[f"probability_{positive}"] / (1 - calls[f"probability_{positive}"]))
    assert np.ptp(evidence - X / X.std(ddof=0) @ table["weight"].to_numpy()) < 1e-3


def test_a_patients_repeats_add_no_significance(planted, described, tmp_path):
    data = planted(shift=1)
    rows = np.repeat(np.arange(len(data.X)), 3)
    X = data.X.iloc[rows].reset_index(drop=True).rename(index=str)
    y, patients = (pd.Series(each, X.index) for each in (data.y.to_numpy()[rows], rows.astype(str)))
    expected = false_discovery_control(
        f_oneway(*(part for _, part in data.X.groupby(data.y))).pvalue
    )
    table = described(Dataset(X, y, patients), **given("g0")).genes
    assert table["p_adjusted"][0] == pytest.approx(expected[0], rel=1e-6)


def test_substitutes_are_the_best_correlated_genes_outside_the_panel(planted, described):
    data = planted(genes=300, shift=0)
    X = data.X
    X["g1"], X["g7"], X["g8"] = X["g0"] + X["g1"] / 9, np.exp(X["g0"] / 9), X["g8"] / 2 - X["g0"]
    table = described(data, **given("g0", "g1", "g2")).genes
    assert table["substitutes"].tolist()[::2] == ["g7; g8", ""]


def test_depth_is_no_effect_and_a_true_fold_change_is_found(described):
    rng, deep = np.random.default_rng(0), np.arange(80) % 2
    means = np.outer(1 + 3 * deep, rng.uniform(200, 900, 600))
    means[:, 0] *= 1 + 3 * deep
    means[::4, 2] = 0
    counts = pd.DataFrame(rng.poisson(means) * 1.0).rename(index=str, columns=str)
    data = Dataset(counts, pd.Series(deep.astype(str), counts.index))
    table = described(data, method="f-test", include=["0", "1", "2"], max_genes=3).genes
    assert table["log2_fold_change"][:2].tolist() == pytest.approx([2, 0], abs=0.1)
    assert abs(table["effect_size"][1]) < 1
    assert table["detection_rate"].tolist() == [1, 1, 0.75]


def test_where_most_genes_rise_the_markers_still_do_and_references_get_no_direction(described):
    rng, hot = np.random.default_rng(0), np.arange(60) % 2
    X = pd.DataFrame(rng.normal(8, 0.5, (60, 300)) + 2 * np.outer(hot, np.arange(300) < 240))
    X = X.rename(index=str, columns=str)
    table = described(Dataset(X, pd.Series(hot.astype(str), X.index))).genes
    markers, references = (table[table["role"] == role] for role in ("marker", "reference"))
    assert markers["log2_fold_change"].to_numpy() == pytest.approx(2, abs=0.6)
    assert set(markers["direction"]) == {"higher"}
    assert set(references["direction"]) == {""}


def test_a_lower_ct_is_higher_expression(planted, described):
    data = planted(shift=3)
    cycles = replace(data, X=25 - data.X, values_kind="ct")
    first = described(cycles, include=["g1"], max_genes=4).genes.iloc[0]
    assert (first["class"], first["direction"]) == ("c1", "higher")
    assert first["log2_fold_change"] == pytest.approx(3, abs=1)
