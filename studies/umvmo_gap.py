"""Where UMVMO-select falls short of its paper's accuracies: each step, with and without labels.

Every figure is the accuracy of a clustering of the samples that chose the panel. Rows that read
the labels show what a step could give at best; they are no results of the method.
"""

import math
import tempfile
from collections import defaultdict
from dataclasses import replace

import numpy as np
from common import load, show
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from umvmo_common import CHIPS, build_knowledge, knowledge_arguments

from genehive.contracts import Budget
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit, one_thread
from genehive_plugins.multiview import OBJECTIVES
from genehive_plugins.multiview.clustering import Clusterings
from genehive_plugins.multiview.ensemble import conclude
from genehive_plugins.multiview.samples import split_samples
from genehive_plugins.multiview.search import anneal_genes, build_views
from genehive_plugins.prefilters.univariate import snr

# The size of the paper's panel, and its markers.
PAPER = {
    "biolab_prostata": (45, "32243_g_at 41288_at 37639_at 41504_s_at 40435_at 33614_at 1657_at"),
    "biolab_dlbcl": (37, "X02152_at M25753_at M16336_s_at U59309_at"),
    "biolab_gse412_partial": (33, "32659_at 39221_at 41117_s_at 33069_f_at 37226_at 34757_at"),
}
# The paper's sentence on normalisation can be read either way.
STANDARDISED = {"by sample": "log,sample-zscore", "by gene": "log,zscore"}
TRIES = 50


class Steps:
    """One data set under one normalisation."""

    def __init__(self, dataset, name, knowledge, preprocess):
        whole = dataset.training(resources={"knowledge": knowledge.folder})
        X = fit(compose("f-test", preprocess=preprocess), whole).preprocess(whole.X)
        columns, self.views = build_views(replace(whole, X=X), ["intdis"])
        self.training = replace(whole, X=X).take_genes(columns)
        self.size, markers = PAPER[name]
        self.markers = np.flatnonzero(np.isin(self.training.genes, markers.split()))
        self.rng = np.random.default_rng(0)

    def split(self, genes):
        return split_samples(self.training.X[:, genes], self.rng, {"moves": 20})

    def accuracy(self, genes):
        agreeing = np.mean(self.split(genes) == self.training.labels)
        return max(agreeing, 1 - agreeing)

    def best_kmeans(self, genes, most):
        """Each of 2 to ``most`` clusters takes its larger class, and the best start counts."""

        def purity(seed):
            kmeans = KMeans(2 + seed % (most - 1), init="random", n_init=1, random_state=seed)
            table = np.zeros((most, 2))
            np.add.at(table, (kmeans.fit_predict(X), self.training.labels), 1)
            return table.max(axis=1).sum() / len(X)

        X = self.training.X[:, genes]
        return max(map(purity, range(TRIES)))

    def under(self, classes):
        """Take the SNR over these classes, and anneal once."""
        relevance = snr(replace(self.training, y=classes))
        views = [self.views["correlation"], self.views["intdis"]]
        space = Clusterings(views, views[0], relevance, np.empty((len(relevance), 0)), 999)
        front = anneal_genes(space, OBJECTIVES, self.rng, Budget(), {})
        panel = conclude(space, front, None, 0).partition.centres
        return {
            "median rank of the paper's markers": np.median(rankdata(-relevance)[self.markers]),
            "the top genes": self.accuracy(np.argsort(-relevance)[: self.size]),
            "the ensemble's centres": self.accuracy(panel),
            "best member of the front*": max(self.accuracy(each.medoids) for each in front),
            "the ensemble's centres, best k-means of 2*": self.best_kmeans(panel, 2),
            "the same, of up to root n*": self.best_kmeans(panel, math.isqrt(len(classes))),
        }

    def rows(self):
        samples, genes = self.training.X.shape
        drawn = [self.rng.choice(genes, self.size, replace=False) for _ in range(TRIES)]
        by_classes = {"pseudo": self.split(slice(None)), "real*": self.training.labels}
        return {
            (label, step): value
            for label, classes in by_classes.items()
            for step, value in self.under(classes).items()
        } | {
            ("none", "the paper's markers"): self.accuracy(self.markers),
            ("none", "best random panel*"): max(map(self.accuracy, drawn)),
            ("none", "a random panel, best k-means of up to root n*"): np.mean(
                [self.best_kmeans(panel, math.isqrt(samples)) for panel in drawn[:5]]
            ),
        }


def main():
    given = knowledge_arguments(__doc__).parse_args()
    table = defaultdict(dict)
    with tempfile.TemporaryDirectory() as work, one_thread():
        for name in CHIPS:
            dataset, knowledge = (
                load(given.data, name),
                build_knowledge(given.knowledge, work, name),
            )
            for way, preprocess in STANDARDISED.items():
                for row, value in Steps(dataset, name, knowledge, preprocess).rows().items():
                    table[row][f"{name}, {way}"] = float(value)
    rows = [{"SNR over": row[0], "panel": row[1]} | cells for row, cells in table.items()]
    show("Accuracy of the samples' clusters (* reads the labels)", rows)


if __name__ == "__main__":
    main()
