"""CEMFE beside its paper's Tables 2 to 4, and its sweep of the threshold.

"As published" is the ten-fold accuracy that the forward search maximised on all samples, as in the
paper. "Held out" selects inside each of ten folds. Figures are accuracy in %, from one set of
folds, so small differences mean nothing.
"""

from functools import cache

import numpy as np
from studies.common import Study
from studies.papers.filter_protocols import (
    as_published,
    chance_row,
    held_out,
    percent,
    shuffles,
    standardised,
    study_samples,
)

from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit
from genehive.pipeline.prefiltering import run_prefilters

DATA = ("Colon", "Prostate 102", "Leukemia", "Lymphoma", "Lung")
CLASSIFIERS = ("svm", "knn", "naive-bayes")
VARIANTS = {"CEMFE": "snr,t-test,pearson", "SNRCE": "snr", "TSCE": "t-test", "PCCE": "pearson"}

# Accuracy and genes, by data set, classifier and variant, in the orders above.
TABLE_2 = np.array(
    [
        [93.55, 23, 90.32, 7, 90.32, 18, 93.55, 33],
        [96.77, 14, 88.71, 17, 83.87, 13, 90.32, 7],
        [96.77, 9, 88.71, 17, 85.48, 6, 91.91, 21],
        [97.10, 17, 88.24, 11, 97.10, 22, 91.18, 7],
        [98.04, 9, 94.12, 26, 90.20, 10, 98.04, 15],
        [96.10, 9, 89.22, 13, 93.14, 22, 92.16, 27],
        [97.22, 6, 95.83, 17, 90.28, 17, 95.83, 35],
        [98.61, 7, 89.06, 28, 88.89, 23, 93.06, 8],
        [100, 12, 83.33, 26, 96.88, 19, 94.44, 33],
        [100, 26, 88.31, 34, 96.10, 66, 84.42, 36],
        [98.70, 16, 93.51, 7, 79.22, 14, 97.40, 41],
        [98.70, 18, 94.81, 9, 96.10, 14, 80.52, 22],
        [100, 4, 98.34, 24, 100, 36, 99.45, 33],
        [100, 3, 100, 21, 100, 40, 100, 18],
        [98.90, 9, 96.13, 17, 98.90, 23, 98.90, 41],
    ]
).reshape(len(DATA), len(CLASSIFIERS), len(VARIANTS), 2)
TABLE_3 = {
    ("naive-bayes", "fcbf"): (91.94, 97.06, 100, 93.51, 86.67),
    ("naive-bayes", "mrmr"): (88.79, 98.04, 100, 94.81, 99.13),
    ("knn", "fcbf"): (88.71, 97.06, 100, 93.51, 83.33),
    ("knn", "mrmr"): (77.42, 97.06, 100, 97.40, 96.13),
}
TABLE_4 = {
    50: ((95.70, 15.3), (97.08, 12.3), (98.61, 8.3), (99.13, 20), (99.63, 5.3)),
    100: ((93.55, 10.6), (95.93, 12.3), (93.06, 11.6), (100, 20), (99.63, 5.3)),
    200: ((91.94, 10.6), (95.93, 12.3), (90.28, 13.3), (98.70, 22.3), (98.90, 3.6)),
}


def cemfe(classifier="svm", filters=VARIANTS["CEMFE"], count=50, threshold=0.5):
    options = {
        "prefilter.union.filters": filters,
        "prefilter.union.count": count,
        "prefilter.cross-entropy.threshold": threshold,
        **neighbours(classifier),
    }
    return compose("cemfe", classifier=classifier, options=options)


def neighbours(classifier):
    return {"classifier.n_neighbors": 3} if classifier == "knn" else {}


@cache
def both_ways(study, data, classifier, filters=VARIANTS["CEMFE"], count=50, threshold=0.5):
    """Return accuracy and genes as published, then held out."""
    method, training = cemfe(classifier, filters, count, threshold), study_samples(study, data)
    on_all = fit(method, training, checked=False)
    calls, size = held_out(method, training)
    return (100 * on_all.search.accuracy, len(on_all.panel)), (percent(calls, training), size)


def cell(*results):
    return " / ".join(f"{accuracy:.1f} ({genes:.0f})" for accuracy, genes in results)


def data_sets(study):
    return study.size(DATA, DATA[:1])


def table_2(study):
    ours = np.array(
        [
            [
                [both_ways(study, data, c, f, 50, 0.5) for f in VARIANTS.values()]
                for c in CLASSIFIERS
            ]
            for data in data_sets(study)
        ]
    )
    results = np.concatenate([TABLE_2[: len(ours), :, :, None], ours], axis=3)

    def row(data, classifier, by_variant):
        cells = {name: cell(*each) for name, each in zip(VARIANTS, by_variant, strict=True)}
        return {"data": data, "classifier": classifier, **cells}

    rows = [row(DATA[d], CLASSIFIERS[c], results[d, c]) for d, c in np.ndindex(results.shape[:2])]
    rows.append(row("mean", "", results.mean(axis=(0, 1))))
    study.show("Table 2. Accuracy (genes): paper / as published / held out", rows)


def table_3(study):
    rows = []
    for (classifier, prefilter), paper in TABLE_3.items():
        method = compose(
            "mrmr",
            prefilter=prefilter,
            search="none",
            classifier=classifier,
            options=neighbours(classifier),
        )
        results = []
        for data, printed in zip(data_sets(study), paper, strict=False):
            training = study_samples(study, data)
            ours = [percent(way(method, training)[0], training) for way in (as_published, held_out)]
            results.append([printed, *ours])
        cells = [" / ".join(f"{x:.1f}" for x in each) for each in (*results, np.mean(results, 0))]
        by_data = dict(zip((*data_sets(study), "mean"), cells, strict=True))
        rows.append({"classifier": classifier, "filter": prefilter, **by_data})
    study.show("Table 3. Accuracy: paper / as published / held out", rows)


def mean_of_classifiers(study, data, count, threshold):
    filters = VARIANTS["CEMFE"]
    return np.mean([both_ways(study, data, c, filters, count, threshold) for c in CLASSIFIERS], 0)


def table_4(study):
    rows = [
        {"N": count}
        | {
            data: cell(printed, *mean_of_classifiers(study, data, count, 0.5))
            for data, printed in zip(data_sets(study), paper, strict=False)
        }
        for count, paper in TABLE_4.items()
    ]
    study.show("Table 4. Mean over the classifiers: paper / as published / held out", rows)


def thresholds(study):
    rows = []
    for threshold in study.size(np.arange(1, 10) / 10, [0.5]):
        stages = cemfe(threshold=threshold).prefilter
        kept = {
            data: len(run_prefilters(stages, standardised(study_samples(study, data))))
            for data in data_sets(study)
        }
        means = np.mean(
            [mean_of_classifiers(study, data, 50, threshold) for data in data_sets(study)], 0
        )
        rows.append({"T": threshold, **kept, "as published / held out": cell(*means)})
    study.show("Genes that pass the threshold, and mean accuracy (genes)", rows)


def shuffled(study):
    rows = []
    for data in ("Colon", "Leukemia"):
        training = study_samples(study, data)
        scores = [100 * fit(cemfe(), each).search.accuracy for each in shuffles(study, training)]
        rows.append(
            chance_row(study, data, cemfe(), training) | {"as published, %": np.mean(scores)}
        )
    study.show("Twenty shuffles of the labels", rows)


def main():
    study = Study(__doc__)
    for part in (table_2, table_3, table_4, thresholds, shuffled):
        part(study)


if __name__ == "__main__":
    main()
