"""Where the gap to the UMVMO-select paper starts.

The paper's Table 3 has a row for its reference 15, the clustering of samples that gives the
pseudo-classes. Here the samples are clustered on all genes, before any is chosen, under each
normalisation that the text could mean. Figures are the agreement of the clusters with the classes.
A star marks what reads the labels: it shows what is possible, and is no result of the method.
The child ALL set is a part of the paper's probes, chosen by its source with the labels.
"""

import math
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from studies.common import Study

from genehive import compose
from genehive.models.steps import apply_steps
from genehive.pipeline.fitting import fit
from genehive_plugins.multiview.samples import split_samples
from genehive_plugins.prefilters.univariate import snr

# Table 3's accuracy for reference 15, then for UMVMO-select, and the size of its panel.
PAPER = {
    "biolab_prostata": (0.8725, 0.9118, 45),
    "biolab_dlbcl": (0.8571, 0.922, 37),
    "biolab_gse412_partial": (0.7454, 0.8181, 33),
}
NORMALISATIONS = {
    "log, each sample standardised (umvmo)": ("log,sample-zscore", {}),
    "the same, floored at 20": ("log,sample-zscore", {"preprocess.log.floor": 20}),
    "log, each gene standardised": ("log,zscore", {}),
    "log": ("log", {}),
    "each gene standardised": ("zscore", {}),
    "none": ("none", {}),
}


def purity(clusters, y):
    """The share of samples that are right when each cluster takes its larger class."""
    table = np.zeros((clusters.max() + 1, 2))
    np.add.at(table, (clusters, y), 1)
    return table.max(axis=1).sum() / len(y)


def agreement(split, y):
    return max(np.mean(split == y), np.mean(split != y))


def clusterings(study, training, size):
    X, y, rng = training.X, training.y, np.random.default_rng(0)
    schedule, seeds = {"moves": study.size(20, 1)}, range(study.size(50, 2))
    left, lengths, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)

    def kmeans(count):
        starts = (KMeans(count, init="random", n_init=1, random_state=seed) for seed in seeds)
        return [start.fit_predict(left * lengths) for start in starts]

    def on_top_genes(classes):
        genes = np.argsort(-snr(replace(training, y=classes)))[:size]
        return agreement(split_samples(X[:, genes], rng, schedule), y)

    pseudo = split_samples(X, rng, schedule)
    return {
        "ours": agreement(pseudo, y),
        "best 2-means*": max(agreement(split, y) for split in kmeans(2)),
        "best root-n-means*": max(purity(each, y) for each in kmeans(math.isqrt(len(y)))),
        "ours, on the top genes by our pseudo-classes": on_top_genes(pseudo),
        "by the real classes*": on_top_genes(y),
    }


def main():
    study = Study(__doc__)
    for name, (alone, whole, size) in list(PAPER.items())[: study.size(None, 1)]:
        training, rows = study.load(name).training(), []
        for label, (steps, options) in NORMALISATIONS.items():
            if options and training.values.kind != "intensity":
                continue
            fitted = fit(compose("f-test", preprocess=steps, options=options), training)
            normalised = replace(training, X=apply_steps(fitted.steps, training.X))
            figures = clusterings(study, normalised, size)
            rows.append({"normalisation": label} | {k: f"{v:.2f}" for k, v in figures.items()})
        study.show(f"{name}: the paper has {alone:.2f} alone, and {whole:.2f} in the end", rows)


if __name__ == "__main__":
    main()
