import numpy as np

from genehive import compose
from genehive.contracts import Training
from genehive.pipeline.classifying import fit_rule
from genehive.pipeline.fitting import fit
from genehive.validation.estimate import summarise
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan


def draw(samples, rng):
    y = np.arange(samples) % 2
    return Training(rng.normal(size=(samples, 100)) + 0.8 * np.outer(y, np.arange(100) < 5), y)


def test_both_intervals_cover_what_the_final_model_does_on_new_samples():
    method = compose("f-test", preprocess="none", classifier="shrunken-lda", max_genes=5)
    covered, widths = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        training, new = draw(50, rng), draw(2000, rng)
        folds = Plan(repeats=1).split(training, seed)
        figures = summarise([run_fold(method, training, fold) for fold in folds], training)
        own = np.mean(fit(method, training).predict(new).answers.calls == new.y)
        lead = own - np.mean(fit_rule(method.classifier, training).predict(new.X) == new.y)
        intervals = figures["held_out"]["interval"], figures["gain_over_controls"]["all_genes"]
        covered.append(
            [low <= true <= high for (low, high), true in zip(intervals, (own, lead), strict=True)]
        )
        widths.append(np.ptp(intervals, axis=1))
    assert (np.mean(covered, axis=0) >= 0.9).all()
    assert (np.mean(widths, axis=0) < 0.45).all()
