"""Methods built on filters: CEMFE, MFSAC-EC, and the three usual comparators."""

from genehive.components import MethodSpec
from genehive_plugins.classifiers import mfsac
from genehive_plugins.prefilters import CEMFE_CITATION, MRMR_CITATION

METHODS = (
    MethodSpec(
        "cemfe",
        "The union of three filters, thinned by cross-entropy, then forward selection",
        preprocess=("zscore",),
        prefilter=("union", "cross-entropy"),
        search="forward",
        fitness="accuracy",
        classifier="svm",
        options={"search.size": None, "search.stop": "perfect", "fitness.cv": 10},
        citation=CEMFE_CITATION,
    ),
    MethodSpec(
        "mfsac-ec",
        "An ensemble over bootstraps, seven filters and supervised gene clusters",
        preprocess=("zscore",),
        search="none",
        classifier="mfsac-ec",
        citation=mfsac.CITATION,
    ),
    MethodSpec(
        "f-test",
        "The genes with the highest F statistic, and a linear SVM",
        preprocess=("zscore",),
        prefilter=("f-test",),
        search="top",
        classifier="svm",
    ),
    MethodSpec(
        "mrmr",
        "The first genes by minimum redundancy and maximum relevance, and a linear SVM",
        preprocess=("zscore",),
        prefilter=("mrmr",),
        search="top",
        classifier="svm",
        citation=MRMR_CITATION,
    ),
    MethodSpec(
        "svm-rfe",
        "Recursive elimination of all the genes by a linear SVM's weights",
        preprocess=("zscore",),
        search="rfe",
        classifier="svm",
    ),
)
