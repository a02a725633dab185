import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import genehive
from genehive import GeneSelector, PanelClassifier


@pytest.mark.parametrize("kind", [GeneSelector, PanelClassifier])
@pytest.mark.parametrize("parameters", [{}, {"method": "mabc", "max_evaluations": 60}], ids=str)
def test_scikit_learns_checks(kind, parameters):
    results = check_estimator(kind(**parameters), on_fail=None, on_skip=None)
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    assert not failed


def test_gene_names_pass_through_a_pipeline(planted):
    data = planted()
    selector = GeneSelector("f-test", max_genes=3).set_output(transform="pandas")
    pipeline = make_pipeline(selector, SVC()).fit(data.X, data.y)
    assert sorted(selector.genes_) == pipeline[-1].feature_names_in_.tolist() == ["g0", "g1", "g2"]


def test_a_cut_off_and_a_prevalence_are_honoured():
    rng, y = np.random.default_rng(0), np.arange(2200) % 2
    X = rng.normal(8, 1, (2200, 50)) + np.outer(y, [1, -1] + [0] * 48)
    train, new = slice(200), slice(200, None)
    plain, keen, rare = (
        PanelClassifier(max_genes=4, **options).fit(X[train], y[train])
        for options in ({}, {"sensitivity": 0.95}, {"prevalence": 0.05})
    )
    assert plain.predict(X[new])[1::2].mean() < 0.85 < 0.9 < keen.predict(X[new])[1::2].mean()
    odds = [np.divide(*each.predict_proba(X[new]).T) for each in (plain, rare)]
    np.testing.assert_allclose(odds[1] / odds[0], 19)


def test_the_same_seed_gives_selects_panel_and_calls(planted):
    data, new = planted(shift=1.0), planted(shift=1.0, seed=1)
    options = {"method": "mabc", "max_evaluations": 500, "random_state": 4}
    result = genehive.select(data, validate=False, track=False, **options)
    classifier = PanelClassifier(**options).fit(data.X, data.y)
    assert classifier.genes_ == result.panel
    calls = result.model.predict(new.X)["call"]
    assert (calls == classifier.predict(new.X)).sum() == (calls != "").sum() >= 36


def test_a_selector_that_reads_no_classes_needs_no_y(planted):
    selector = GeneSelector("umvmo", options={"search.views": "correlation"}, max_evaluations=50)
    assert selector.fit(planted().X).genes_


def test_groups_are_routed_to_the_inner_folds(planted, monkeypatch):
    data, seen = planted(), []
    fit = genehive.estimators.fit
    monkeypatch.setattr(
        genehive.estimators,
        "fit",
        lambda *given, **more: seen.append(given[1].groups) or fit(*given, **more),
    )
    with sklearn.config_context(enable_metadata_routing=True):
        params = {"groups": np.arange(40) // 4}
        cross_validate(PanelClassifier("f-test"), data.X, data.y, cv=GroupKFold(2), params=params)
    assert [len(set(groups)) for groups in seen] == [5, 5]


def test_a_column_that_is_no_gene_is_passed_over(planted):
    data = planted(shift=1.0)
    X = data.X.assign(months_to_relapse=40.0 * (data.y == "c1") + np.arange(40) % 7)
    with pytest.warns(UserWarning, match="months_to_relapse.*as_genes"):
        assert "months_to_relapse" not in PanelClassifier().fit(X, data.y).genes_
    taken = PanelClassifier("f-test", as_genes="months_to_relapse").fit(X, data.y)
    assert "months_to_relapse" in taken.genes_


def test_blanks_count_as_low_if_they_gather_in_faint_genes():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = rng.normal(np.linspace(5, 12, 60), 1, (120, 60))
    X[:, 0] = np.where(y, X[:, 0] + 3.5, 0)
    model = PanelClassifier(max_genes=3).fit((X := np.where(X < 5, np.nan, X))[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.9


def test_gaps_that_follow_the_class_are_warned_of(planted):
    data = planted(signal=0)
    X = data.X.mask(np.outer(data.y == "c1", np.arange(60) % 6 == 0))
    with pytest.warns(UserWarning, match="gaps follow the class"):
        GeneSelector().fit(X, data.y)
