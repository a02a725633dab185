from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import genehive
from genehive import InputError


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("panel_only", [False, True])
@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("preprocess", ["none", "quantile,log,winsorize,minmax", "zscore,quantile"])
def test_the_model_is_the_fit_that_validation_measures(
    arrays, train, preprocess, counts, panel_only
):
    model, fitted = train(arrays(counts=counts), preprocess=preprocess, panel_only=panel_only)
    new = arrays(30, seed=1, counts=counts)
    calls, answers = model.predict(new.X), fitted.predict(new.training()).answers
    np.testing.assert_allclose(calls.iloc[:, 2:], answers.scores, atol=1e-7)
    assert calls["call"].tolist() == [["c0", "c1", ""][code] for code in answers.calls]
    whole = not panel_only and (counts or "quantile" in preprocess)
    assert len(model.required_genes) == (600 if whole else 10)
    assert len(model.panel) == 10


def test_reordered_and_extra_genes_give_the_same_calls(model, cohort):
    shuffled = cohort.X.sample(frac=1, axis=1, random_state=0).assign(extra=1e9)
    assert_frame_equal(model.predict(shuffled), model.predict(cohort.X), check_exact=True)
    assert model.predict(cohort.X)["call"].tolist() == cohort.y.tolist()


def test_absent_panel_genes_are_named(model, cohort):
    lost = model.panel[3:5]
    with pytest.raises(InputError, match=f"2 of the 10 panel genes: {lost[0]}, {lost[1]}"):
        model.predict(cohort.X.drop(columns=lost))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("preprocess", ["zscore", "quantile,zscore"])
def test_a_sample_gets_the_same_call_alone_and_in_a_batch(arrays, train, cohort, preprocess):
    model, _ = train(arrays(), preprocess=preprocess, classifier="logistic")
    X = cohort.X[:8].mul([1, 1, 12, 12, 0.1, 0, 1, 1], axis=0)
    X.iloc[6, ::7] = np.nan
    alone = pd.concat([model.predict(X.iloc[[row]]) for row in range(len(X))])
    assert_frame_equal(alone, model.predict(X), check_exact=True, check_index_type=False)


def test_a_gap_in_the_panel_is_filled_and_named(model, arrays, cohort):
    gene, X = model.panel[0], cohort.X[:2].copy()
    X.loc["s1", gene] = np.nan
    with pytest.warns(UserWarning, match=f"Missing values of {gene} .* s1"):
        calls = model.predict(X)
    assert_frame_equal(calls, model.predict(X.fillna(arrays().X[gene].median())))


def test_what_normalisation_needs_is_asked_for(model, arrays, train, cohort):
    assert_frame_equal(model.predict(cohort.X[model.panel]), model.predict(cohort.X))
    ranking, _ = train(arrays(), preprocess="quantile")
    with pytest.raises(InputError, match="--panel-only"):
        ranking.predict(cohort.X[ranking.panel])


@pytest.mark.parametrize("panel_only", [False, True])
def test_counts_are_called_at_any_depth(arrays, train, panel_only):
    model, _ = train(arrays(counts=True), panel_only=panel_only)
    new = arrays(30, seed=1, counts=True)
    assert model.score(replace(new, X=30 * new.X[model.required_genes])).accuracy > 0.9


def test_another_platform_is_matched_by_symbol(arrays, train, cohort):
    genes = cohort.X.columns
    model, _ = train(replace(arrays(), symbols=pd.Series("SYM" + genes, genes)), "hive")
    probes = pd.concat([(3 * cohort.X).add_suffix("_a"), 0 * cohort.X.add_suffix("_b")], axis=1)
    annotated = replace(cohort, X=probes, symbols=pd.Series([*"sym" + genes] * 2, probes.columns))
    for other in (annotated, replace(cohort, X=cohort.X.add_prefix("SYM"))):
        with pytest.warns(UserWarning, match=r"matched by symbol|another platform.*--adapt"):
            assert model.score(other).accuracy > 0.9
    with pytest.raises(InputError, match="--annotation"):
        model.predict(probes)


def test_on_the_same_platform_no_probe_stands_in_for_another(arrays, train, cohort):
    symbols = pd.Series("ONE", cohort.X.columns)
    model, _ = train(replace(arrays(), symbols=symbols))
    with pytest.raises(InputError, match=rf"{model.panel[0]} \(ONE\)"):
        model.predict(replace(cohort, X=cohort.X.drop(columns=model.panel[0]), symbols=symbols))


@pytest.mark.parametrize("classifier", ["svm", "logistic", "lda"])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_coefficients_give_the_calls(arrays, train, classifier, classes):
    model, _ = train(arrays(classes=classes), classifier=classifier)
    X, table = arrays(30, seed=1, classes=classes).X, model.coefficients.set_index("gene")
    genes, weights = table[:-1], table.drop(columns=["centre", "scale"])
    features = (X[genes.index] - genes["centre"]) * genes["scale"]
    values = features @ weights[:-1] + weights.loc["(intercept)"]
    if " vs " in values.columns[0]:
        votes = values.apply(lambda pair: np.where(pair > 0, *pair.name.split(" vs ")))
        expected = votes.mode(axis=1)[0]
    else:
        expected = values.idxmax(axis=1).str.removeprefix("logit ")
    assert model.predict(X)["call"].tolist() == expected.tolist()


def test_coefficients_claim_no_more_than_is_true(arrays, train):
    assert train(arrays(), classifier="knn")[0].coefficients is None
    assert "centre" not in train(arrays(), preprocess="log,zscore")[0].coefficients


def test_scoring_counts_a_withheld_call_as_wrong_and_skips_other_labels(model, cohort):
    X, y = cohort.X.copy(), cohort.y.copy()
    X.iloc[0] = 0.0
    y.iloc[1:4] = ["c0", "muscle", "C1"]
    labelled = replace(cohort, X=X, y=y, positive_class="c0")
    scored, calls, truth = (
        model.score(labelled),
        model.predict(X).drop("s2"),
        y.drop("s2").str.lower(),
    )
    assert (scored.samples, scored.right, scored.withheld) == (29, 27, 1)
    wrong_if_withheld = calls["call"].replace("", "c1")
    assert scored.balanced_accuracy == balanced_accuracy_score(truth, wrong_if_withheld)
    assert scored.auc == pytest.approx(roc_auc_score(truth[1:], calls["score_c1"][1:]))
    assert (scored.sensitivity, scored.specificity) == (13 / 15, 1)
    assert scored.confusion.loc["c0"].tolist() == [13, 1, 1]
    assert "no such class: muscle" in repr(scored)
    with pytest.raises(InputError, match="--label-column"):
        model.score(X)


def test_scoring_training_samples_is_called_optimistic(model, arrays, cohort):
    assert model.score(cohort).trained_on == 0
    assert "60 of these samples trained" in repr(model.score(arrays()))


def test_genes_are_found_whatever_their_version(arrays, train, cohort):
    def named(data, version):
        return replace(data, X=data.X.rename(columns=lambda g: f"ENSG{g[1:]:0>11}{version}"))

    model, _ = train(named(arrays(), ".4"), "hive")
    for version in ("", ".11"):
        assert model.predict(named(cohort, version).X)["call"].tolist() == cohort.y.tolist()


def test_covariates_come_from_the_file_or_the_sheet(planted, train):
    def patients(seed):
        data, rng = planted(80, signal=0, seed=seed), np.random.default_rng(seed)
        ill = (data.y == "c1").to_numpy()
        sheet = {"age": rng.normal(50 + 20 * ill, 4), "site": rng.choice(["left", "right"], 80)}
        return data, pd.DataFrame(sheet, data.X.index)

    data, sheet = patients(0)
    training = genehive.read(data.X.join(sheet).join(data.y), covariates=["age", "site"])
    train(training, "hive", max_genes=2)[0].save("model")
    model, (new, sheet) = genehive.load("model"), patients(1)
    calls = model.predict(new.X.join(sheet))
    assert (calls["call"] == new.y).mean() > 0.9
    assert_frame_equal(model.predict(new.X, labels=sheet.reset_index()), calls)
    assert (model.adapt(new.X.join(sheet)).predict(new.X.join(sheet))["call"] == new.y).mean() > 0.9
    with pytest.raises(InputError, match="covariates age are needed"):
        model.predict(new.X.join(sheet["site"]))
    with pytest.warns(UserWarning, match="Missing values of age .* s3"):
        model.predict(new.X.join(sheet.assign(age=sheet["age"].drop("s3"))))
