import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, bootstrap
from sklearn.metrics import roc_auc_score

import genehive
from genehive import InputError, compose
from genehive.contracts import Training
from genehive.outcomes import Answers, Classes
from genehive.outcomes import Tested as Fold
from genehive.pipeline.fitting import fit

OUTCOME = Classes(("healthy", "ill"))


def draw(samples, rng, share=0.5, shift=0.9):
    y = (np.arange(samples) < share * samples).astype(np.int64)
    X = rng.normal(size=(samples, 60)) + shift * np.outer(y, np.arange(60) < 4)
    return Training(X, y, outcome=OUTCOME)


def answers_on_new_samples(method, runs, samples, **shape):
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        fitted, new = fit(method, draw(samples, rng, **shape), seed), draw(2000, rng, **shape)
        yield new.y, fitted.predict(new).answers


@pytest.mark.parametrize("name", ["hive", "f-test"])
@pytest.mark.parametrize(("rule", "code"), [("sensitivity", 1), ("specificity", 0)])
def test_a_target_is_met_on_new_samples(name, rule, code):
    method = compose(name, max_genes=6, **{rule: 0.95})
    met = [
        np.mean(each.calls[y == code] == code)
        for y, each in answers_on_new_samples(method, 20, 100)
    ]
    assert np.mean(met) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("classifier", ["shrunken-lda", "logistic", "naive-bayes"])
def test_probabilities_come_true_when_a_class_is_rare(classifier):
    method = compose("f-test", classifier=classifier, max_genes=6)
    runs = list(answers_on_new_samples(method, 8, 300, share=0.05, shift=1.3))
    truth = np.concatenate([y for y, _ in runs])
    stated = np.concatenate([each.scores[:, 1] for _, each in runs])
    assert np.nanmean(stated) == pytest.approx(0.05, abs=0.025)
    assert truth[stated > 0.5].mean() == pytest.approx(stated[stated > 0.5].mean(), abs=0.2)


def test_a_threshold_cuts_at_the_probability_in_the_users_population():
    method = compose(max_genes=6, threshold=0.3, prevalence="ill=0.2")
    ((_, answers),) = answers_on_new_samples(method, 1, 100)
    called = answers.calls >= 0
    np.testing.assert_array_equal(answers.calls[called], answers.scores[called, 1] >= 0.3)
    assert 0.05 < answers.calls.mean() < 0.6


def test_the_figures_equal_independent_ones():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [140, 60])
    lead = rng.normal(1.2 * y - 0.6)
    calls = (lead > 0).astype(np.int64)
    tested = [Fold(0, np.arange(200), Answers(calls, np.column_stack([-lead, lead])))]
    found = Classes(OUTCOME.names, independent=True).in_population(0.1).figures(y, None, tested)
    for name, code in (("sensitivity", 1), ("specificity", 0)):
        test = binomtest(int((calls[y == code] == code).sum()), int((y == code).sum()))
        assert found[name] == pytest.approx(test.statistic)
        assert found["intervals"][name] == pytest.approx(tuple(test.proportion_ci(method="wilson")))

    def ppv(well, ill):
        return 0.1 * np.mean(ill > 0) / (0.1 * np.mean(ill > 0) + 0.9 * np.mean(well > 0))

    def npv(well, ill):
        return 0.9 * np.mean(well <= 0) / (0.9 * np.mean(well <= 0) + 0.1 * np.mean(ill <= 0))

    def auc(well, ill):
        return np.mean(ill[:, None] > well)

    assert found["auc"] == pytest.approx(roc_auc_score(y, lead))
    sides = lead[y == 0], lead[y == 1]
    for measure in (ppv, npv, auc):
        drawn = bootstrap(sides, measure, n_resamples=2000, method="percentile", rng=0)
        assert found[measure.__name__] == pytest.approx(measure(*sides))
        assert found["intervals"][measure.__name__] == pytest.approx(
            tuple(drawn.confidence_interval), abs=0.02
        )


def test_a_faultless_auc_is_as_sure_as_a_faultless_accuracy():
    y = np.repeat([0, 1], [30, 15])
    tested = [Fold(0, np.arange(45), Answers(y, np.column_stack([1.0 - y, y])))]
    found = OUTCOME.figures(y, None, tested)
    # Classes of 30 and 15 weigh as 40 samples, of which cross-validation counts half.
    faultless = binomtest(20, 20).proportion_ci(method="wilson")
    assert found["intervals"]["auc"] == pytest.approx(tuple(faultless))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": 0.9}, "--positive-class"),
        ({"sensitivity": 0.9, "threshold": 0.5}, "only one"),
        ({"sensitivity": 95}, "at most 1"),
        ({"prevalence": "c0=0.5,c1=0.9"}, "sum of 1"),
        ({"prevalence": "c2=0.5"}, "Unknown class"),
        ({"threshold": 0.2, "method": "f-test", "positive_class": "c1"}, "no probabilities"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(planted, options, message):
    with pytest.raises(InputError, match=message):
        genehive.select(planted(), track=False, **options)


def test_the_cut_off_is_validated_shown_and_saved(planted):
    data, new = planted(120, shift=1), planted(600, shift=1, seed=1)
    result = genehive.select(
        data, max_genes=4, sensitivity=0.95, positive_class="c0", prevalence=0.1, track=False
    )
    assert result.held_out["sensitivity"] > 0.88 > result.held_out["specificity"]
    assert (
        result.held_out["without_cut_off"]["balanced_accuracy"]
        > result.held_out["balanced_accuracy"]
    )
    assert "expect a sensitivity of" in result.verdict[0]
    assert "at a prevalence of 10%" in repr(result)
    assert result.assumed_shares == pytest.approx({"c0": 0.1, "c1": 0.9})
    model = genehive.load(result.folder)
    pd.testing.assert_frame_equal(model.predict(new), result.model.predict(new))
    ill = model.score(new.take_samples((new.y == "c0").to_numpy()))
    assert ill.balanced_accuracy is None
    assert ill.sensitivity == ill.accuracy > 0.88
    assert repr(ill).startswith("Sensitivity")
