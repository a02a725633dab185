from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit
from genehive_plugins.methods.filters import METHODS

NAMES = [spec.name for spec in METHODS]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("classes", [2, 3])
def test_planted_genes_are_found_and_call_new_samples(planted, name, classes):
    training, new = (planted(60, 2000, classes, 5, seed=seed).training() for seed in (0, 1))
    found = fit(compose(name, max_genes=5), training)
    assert 2 <= len(found.panel) <= 5
    assert np.mean(found.panel < 5) >= 0.6
    assert np.mean(found.predict(new).answers.calls == new.y) >= 0.8


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("cap", [None, 5])
def test_forced_and_banned_genes_are_honoured(planted, name, cap):
    method = compose(name, include="g20,g30", exclude="g0", max_genes=cap)
    panel = set(fit(method, planted().training()).panel)
    assert {20, 30} <= panel
    assert panel & {1, 2}
    assert 0 not in panel
    assert len(panel) <= (cap or 60)


@pytest.mark.parametrize("name", ["cemfe", "mfsac-ec"])
def test_shuffled_labels_give_chance(planted, name):
    method, training = compose(name), planted(genes=120).training()
    held_out = []
    for seed in range(20):
        shuffled = replace(training, y=np.random.default_rng(seed).permutation(training.y))
        for train, test in StratifiedKFold(2).split(shuffled.X, shuffled.y):
            fitted = fit(method, shuffled.take_samples(train), seed, checked=False)
            calls = fitted.predict(shuffled.take_samples(test)).answers.calls
            held_out.append(balanced_accuracy_score(shuffled.y[test], calls))
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.05)


def test_cemfes_single_filter_variant_is_a_change_of_names(planted):
    training = planted(genes=300).training()
    variant = compose("cemfe", options={"prefilter.union.filters": "snr"})
    chain = compose("cemfe", prefilter="snr,cross-entropy", options={"prefilter.snr.count": 50})
    assert fit(variant, training).candidates.tolist() == fit(chain, training).candidates.tolist()


def test_mfsac_ecs_capped_panel_heads_its_ranking_and_is_all_that_it_reads(planted):
    training = planted(genes=400).training()
    methods = (compose("mfsac-ec", max_genes=cap) for cap in (None, 8))
    whole, capped = (fit(method, training, checked=False) for method in methods)
    assert len(whole.panel) < 400
    assert capped.panel.tolist() == whole.panel[:8].tolist()
    blanked = np.zeros_like(training.X)
    blanked[:, capped.panel] = training.X[:, capped.panel]
    given, same = (capped.predict(replace(training, X=X)) for X in (training.X, blanked))
    np.testing.assert_array_equal(given.answers.scores, same.answers.scores)


def test_mfsac_ec_repeats_by_seed_and_leaves_the_global_state(planted):
    method, training = compose("mfsac-ec"), planted(genes=400).training()
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (fit(method, training, seed).panel.tolist() for seed in (0, 0, 1))
    assert first == again != other
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002
