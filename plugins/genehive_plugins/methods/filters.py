"""Methods built on filters."""

from genehive.components import MethodSpec

METHODS = (
    MethodSpec(
        "f-test",
        "The genes with the highest F statistic, and a linear SVM",
        preprocess=("zscore",),
        prefilter=("f-test",),
        search="top",
        classifier="svm",
    ),
)
