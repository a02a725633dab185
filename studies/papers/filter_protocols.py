"""What the CEMFE and MFSAC-EC studies share: their samples, and two ways to measure accuracy.

"As published" selects genes on all the samples and only then cross-validates. That leaks, and
exists here alone, to explain the papers' figures. "Held out" selects inside each fold.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import scale

from genehive.models.steps import apply_steps
from genehive.pipeline.fitting import fit
from genehive.pipeline.folds import make_folds
from genehive.pipeline.scoring import make_scorer

# The file of each data set, and whether the paper took its training samples only.
FILES = {
    "Colon": ("alon_colon", False),
    "Leukemia": ("golub_leukemia", False),
    "Lung": ("gordon_lung", False),
    "Lymphoma": ("shipp_lymphoma", False),
    "Prostate 102": ("singh_prostate", True),
    "Prostate 136": ("singh_prostate", False),
    "Breast": ("west_breast", False),
    "MLL": ("armstrong_mll", False),
    "SRBCT": ("gems_srbct", True),
}


@cache
def study_samples(study, name):
    file, training_only = FILES[name]
    data = study.load(file)
    if not training_only or not study.data:
        return data.training()
    split = pd.read_csv(study.data / f"{file}.split.csv", dtype=str).set_index("sample")["split"]
    return data.training().take_samples(np.flatnonzero(split[data.X.index] == "train"))


def standardised(training):
    return replace(training, X=scale(training.X))


def panel_values(fitted, training):
    return apply_steps(fitted.steps, training.X)[:, fitted.panel]


def ten_folds(training):
    """Two for the made-up samples of a quick run, since no paper's data set is so small."""
    count = 10 if len(training.X) > 30 else 2
    return make_folds(count, training.y, rng=np.random.default_rng(0))


def held_out(method, training):
    """Return each sample's call by a fit that never saw it, and the mean size of the panels."""
    calls, sizes = np.empty_like(training.y), []
    for seed, (train, test) in enumerate(ten_folds(training).splits):
        fitted = fit(method, training.take_samples(train), seed, checked=False)
        calls[test] = fitted.predict(training.take_samples(test)).answers.calls
        sizes.append(len(fitted.panel))
    return calls, np.mean(sizes)


def as_published(method, training):
    """Return cross-validated calls on a panel that was chosen from all samples, and its size."""
    fitted, folds = fit(method, training, checked=False), ten_folds(training)
    X = np.ascontiguousarray(panel_values(fitted, training))
    calls = np.empty_like(training.y)
    scorer = make_scorer(method.classifier, X, training.y, folds)
    calls[folds.tested] = scorer.calls(tuple(range(X.shape[1])))
    return calls, X.shape[1]


def percent(calls, training):
    return 100 * np.mean(calls == training.y)


def shuffles(study, training):
    for seed in range(study.size(20, 2)):
        yield replace(training, y=np.random.default_rng(seed).permutation(training.y))


def chance_row(study, name, method, training):
    """Held-out accuracy and balanced accuracy, as means over shuffles of the labels."""
    results = [(each.y, held_out(method, each)[0]) for each in shuffles(study, training)]
    balanced = [balanced_accuracy_score(*result) for result in results]
    return {
        "data": name,
        "held out, %": 100 * np.mean([y == calls for y, calls in results]),
        "held out, balanced": np.mean(balanced),
        "standard error": np.std(balanced, ddof=1) / np.sqrt(len(balanced)),
        "chance": 1 / training.n_classes,
    }
