"""MFSAC-EC beside its paper's Tables 2, 4 and 9, and its comparisons.

Figures are accuracy in %, from one set of folds. "Held out" selects inside each of ten folds.
As published, the genes are filtered and clustered once, on all the samples, and only the base
classifiers see the folds and the bootstraps, as in the authors' code.
"""

from collections import defaultdict

import numpy as np
from sklearn import config_context
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.preprocessing import StandardScaler
from studies.common import Study
from studies.papers.filter_protocols import (
    as_published,
    chance_row,
    held_out,
    panel_values,
    percent,
    shuffles,
    standardised,
    study_samples,
    ten_folds,
)

from genehive.pipeline.classifying import fit_classifier
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit, one_thread
from genehive.pipeline.folds import make_folds
from genehive.pipeline.stages import named_stage
from genehive_plugins.classifiers.mfsac import FILTERS
from genehive_plugins.classifiers.mfsac.selection import balanced_bootstrap, find_features
from genehive_plugins.classifiers.mfsac.voters import fit_voter

BASES = ("naive-bayes", "knn", "tree", "svm-rbf")
SIZES = (100, 200, 500, 1000, 1200, 1500)
# The paper's best P for each data set, from its Table 3.
BEST_SIZE = {
    "Colon": 1200,
    "Prostate 136": 3000,
    "Leukemia": 500,
    "Breast": 200,
    "MLL": 200,
    "SRBCT": 200,
    "Lung": 100,
}
DATA = tuple(BEST_SIZE)

# Ten-fold accuracy by P, then base. Every figure that is left out is 100.
TABLE_2 = {
    "Colon": [
        [91.9, 91.9, 93.6, 91.9],
        [91.9, 91.9, 95.2, 91.9],
        [98.4, 96.8, 96.8, 96.8],
        [98.4, 100, 98.4, 98.4],
        [100, 98.4, 98.4, 100],
        [100, 100, 98.4, 100],
    ],
    "Prostate 136": [
        [85.3, 88.2, 91.9, 86.8],
        [88.2, 91.9, 93.4, 89.7],
        [91.9, 95.6, 97.8, 91.2],
        [95.6, 97.8, 97.8, 94.1],
        [99.3, 98.5, 97.8, 98.5],
        [99.3, 99.3, 97.8, 99.3],
    ],
    "Leukemia": [[98.6] * 4] * 2,
    "Breast": [[100, 95.9, 95.9, 98]],
    "MLL": [[97.2, 100, 100, 97.2]],
    "SRBCT": [[100, 98.4, 98.4, 98.4]],
}
# Leave-one-out accuracy by Q, then base, likewise.
TABLE_4 = {
    "Colon": [[100, 98.39, 98.39, 100], [98.39, 100, 98.39, 98.4], [98.39, 100, 98.39, 98.4]],
    "Prostate 136": [
        [97.06, 97.79, 97.79, 98.53],
        [97.79, 97.79, 98.53, 99.26],
        [98.53, 98.53, 97.79, 99.26],
    ],
    "SRBCT": [[96.83, 96.83, 96.83, 82.54], [100, 100, 98.41, 98.41]],
}
TABLE_9 = {
    "MFSAC-EC, trees": (98.39, 97.79, 100, 100, 100, 100, 100),
    "AdaBoost": (94.97, 90.44, 98.22, 98.89, 97.63, 98.16, 96.3),
    "bagging": (94.92, 94.12, 97.47, 92.74, 97.11, 96.46, 97.08),
}


def data_sets(study):
    return study.size(DATA, DATA[:1])


def printed(table, data, length):
    rows = table.get(data, [])
    return np.array(rows + [[100] * len(BASES)] * (length - len(rows)))


def ensemble_accuracy(study, training, top, *, leak, folds=None, representatives=(3,), bases=BASES):
    """Return accuracy by Q and base. The ensembles share their selections, which cost the most."""
    rng, state, y = np.random.default_rng(0), np.random.RandomState(0), training.y
    options = {"top": top, "representatives": max(representatives), "filters": FILTERS}
    if leak:
        X = standardised(training).X
        found = list(find_features(X, y, np.ones(len(y), int), **options))
    votes = np.zeros((len(representatives), len(bases), len(y), training.n_classes))
    for train, test in (folds or ten_folds(training)).splits:
        if not leak:
            X = StandardScaler().fit(training.X[train]).transform(training.X)
        for _ in range(study.size(10, 1)):
            copies = np.zeros(len(y), int)
            copies[train] = balanced_bootstrap(y[train], rng)
            rows = np.arange(len(y)).repeat(copies)
            for features in found if leak else find_features(X, y, copies, **options):
                values = X[:, features.genes] @ features.weights
                for q, b in np.ndindex(votes.shape[:2]):
                    best = values[:, : representatives[q]]
                    voter = fit_voter(
                        bases[b], best[rows], y[rows], n_neighbors=3, random_state=state
                    )
                    votes[q, b, test, voter.predict(best[test])] += 1
    return 100 * (votes.argmax(axis=3) == y).mean(axis=2)


def cell(figures):
    return " / ".join(f"{figure:.1f}" for figure in figures)


def table(study, label, names, results):
    """``results`` is indexed by data set, by the table's column, and by the figure in a cell."""
    lines = zip((*data_sets(study), "mean"), (*results, np.mean(results, axis=0)), strict=True)
    return [
        {"data": data} | {f"{label}{n}": cell(each) for n, each in zip(names, line, strict=True)}
        for data, line in lines
    ]


def table_2(study):
    """Return accuracy by data set, P, base and protocol."""
    results = []
    for data in data_sets(study):
        training = study_samples(study, data)
        ours = [
            [ensemble_accuracy(study, training, top, leak=leak)[0] for top in SIZES]
            for leak in (True, False)
        ]
        results.append(np.stack([printed(TABLE_2, data, len(SIZES)), *ours], axis=2))
    results = np.array(results)
    title = "Table 2, ten folds, Q = 3. Accuracy: paper / as published / held out"
    study.show(f"{title}; mean over the bases", table(study, "P = ", SIZES, results.mean(axis=2)))
    study.show(f"{title}; P = 200", table(study, "", BASES, results[:, SIZES.index(200)]))
    return results


def table_4(study):
    results, counts = [], (1, 2, 3)
    for data in data_sets(study):
        training, top = study_samples(study, data), study.size(BEST_SIZE[data], 100)
        each_left_out = make_folds(study.size("loo", 2), training.y)
        ours = [
            ensemble_accuracy(study, training, top, leak=leak, folds=folds, representatives=counts)
            for leak, folds in ((True, each_left_out), (False, None))
        ]
        results.append(np.stack([printed(TABLE_4, data, len(counts)), *ours], axis=2).mean(axis=1))
    title = "Table 4, mean over the bases: paper / as published (leave-one-out) / held out"
    study.show(title, table(study, "Q = ", counts, results))


def rivals_on(training):
    """Return the accuracy of each gene selection with each classifier, both ways."""
    plain = [named_stage("classifier", b, {"n_neighbors": 3} if b == "knn" else {}) for b in BASES]
    ensembles = {"AdaBoost": AdaBoostClassifier(), "bagging": BaggingClassifier(n_estimators=70)}
    results = defaultdict(list)
    for prefilter in ("none", *FILTERS, "mrmr", "fcbf", "cfs"):
        options = {f"prefilter.{prefilter}.count": 200} if prefilter in FILTERS else {}
        method = compose(
            "f-test", prefilter=prefilter, search="none", classifier="knn", options=options
        )
        fits = []
        for train, test in ten_folds(training).splits:
            fitted = fit(method, training.take_samples(train), checked=False)
            fits.append((panel_values(fitted, training), train, test))
        on_all = fit(method, training, checked=False)
        leaked = panel_values(on_all, training)
        for stage in plain:
            ways = [(leaked, train, test) for _, train, test in fits], fits
            results[prefilter].append([accuracy_over(way, stage, training) for way in ways])
    for name, ensemble in ensembles.items():
        method = compose(
            "f-test", search="none", classifier=ensemble, options={"prefilter.count": 200}
        )
        results[name] = [
            [percent(way(method, training)[0], training) for way in (as_published, held_out)]
        ]
    return {name: np.mean(figures, axis=0) for name, figures in results.items()}


def accuracy_over(folds, classifier, training):
    calls = np.empty_like(training.y)
    for X, train, test in folds:
        calls[test] = fit_classifier(classifier, X[train], training.y[train]).predict(X[test])
    return percent(calls, training)


def comparisons(study, ensemble_results):
    ours = ensemble_results[:, SIZES.index(200), :, 1:]
    rivals = [rivals_on(study_samples(study, data)) for data in data_sets(study)]
    figures = {name: np.array([each[name] for each in rivals]) for name in rivals[0]}
    figures = {"MFSAC-EC": ours.mean(axis=1), "all genes": figures.pop("none"), **figures}
    figures["MFSAC-EC, trees"] = ours[:, BASES.index("tree")]
    ninth = [
        np.column_stack([paper[: len(ours)], figures.pop(name)]) for name, paper in TABLE_9.items()
    ]
    rows = [
        {"genes": name}
        | dict(zip((*data_sets(study), "mean"), map(cell, (*by, by.mean(axis=0))), strict=True))
        for name, by in figures.items()
    ]
    study.show("Other selections, mean over the bases: as published / held out", rows)
    study.show(
        "Table 9: paper / as published / held out",
        table(study, "", TABLE_9, np.stack(ninth, axis=1)),
    )


def panels(study):
    rows = []
    for data in data_sets(study):
        training, row = study_samples(study, data), {"data": data}
        for name, cap in (("mfsac-ec", None), ("mfsac-ec", 50), ("mfsac-ec", 10), ("f-test", 10)):
            calls, size = held_out(compose(name, max_genes=cap), training)
            row[f"{name}, {cap or 'no cap'}"] = f"{percent(calls, training):.1f} ({size:,.0f})"
        rows.append(row)
    study.show(
        "The product's defaults, with and without max_genes. Held-out accuracy (genes)", rows
    )


def shuffled(study):
    rows = []
    for data in ("Colon", "SRBCT"):
        training = study_samples(study, data)
        leaky = [
            ensemble_accuracy(study, s, 200, leak=True, bases=["knn"])
            for s in shuffles(study, training)
        ]
        row = chance_row(study, data, compose("mfsac-ec"), training)
        rows.append(row | {"as published, %": np.mean(leaky)})
    study.show("Twenty shuffles of the labels", rows)


def main():
    study = Study(__doc__)
    with one_thread(), config_context(assume_finite=True, skip_parameter_validation=True):
        comparisons(study, table_2(study))
        for part in (table_4, panels, shuffled):
            part(study)


if __name__ == "__main__":
    main()
