"""The records of MFSAC-EC, and of its ranking of genes as a prefilter."""

from genehive.components import ClassifierSpec, ScoreSpec
from genehive.options import Option

CITATION = "Bose et al. 2021, PeerJ Computer Science 7:e671"
FILTERS = ("f-test", "t-test", "chi2", "mutual-info", "pearson", "snr", "relieff")
BASES = ("knn", "naive-bayes", "svm-rbf", "tree")

SELECTION_OPTIONS = (
    Option("bootstraps", int, 10, "Class-balanced bootstraps (D)", low=1),
    Option("top", int, 200, "Genes that each filter hands on (P)", low=1, tune=(10, 500), log=True),
    Option("representatives", int, 3, "Clusters kept for each filter (Q)", low=1, tune=(1, 10)),
    Option("filters", tuple, FILTERS, "Filters that rank and cluster the genes", choices=FILTERS),
)
OPTIONS = (
    *SELECTION_OPTIONS,
    Option("base", str, "knn", "The classifier that votes", choices=BASES, tune=BASES),
    Option("n_neighbors", int, 3, "Neighbours, for the base knn", low=1, tune=(3, 7)),
)

COMPONENTS = (
    ScoreSpec(
        "mfsac",
        "How often a gene is in the clusters that MFSAC chooses",
        f"{__name__}.selection:mfsac",
        SELECTION_OPTIONS,
        citation=CITATION,
        phrase="their frequency in supervised gene clusters",
    ),
    ClassifierSpec(
        "mfsac-ec",
        "Majority vote of classifiers on signed means of gene clusters; chooses its own genes",
        f"{__name__}.ensemble:MFSACClassifier",
        OPTIONS,
        selects_genes=True,
        citation=CITATION,
        phrase="a bootstrap ensemble on supervised gene clusters",
    ),
)
