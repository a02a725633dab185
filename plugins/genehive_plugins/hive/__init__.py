"""Our own method, and the components that it is made of."""

from genehive.components import ClassifierSpec, FitnessSpec, MethodSpec, PreprocessSpec, SearchSpec
from genehive.options import Option

CLASSIFIER = "shrunken-lda"
VARIANCE_PRIOR = Option(
    "variance_prior",
    float,
    15.0,
    "How many samples' worth of weight the median gene's variance gets in each gene's",
    above=0,
    tune=(1, 100),
    log=True,
)
CORRELATION_PRIOR = Option(
    "correlation_prior",
    float,
    300.0,
    "How many samples it takes to believe half of a weak correlation",
    low=1,
    tune=(10, 3000),
    log=True,
)


COMPONENTS = (
    PreprocessSpec(
        "asinh",
        "A logarithm that spares the background; leaves logged values as they are",
        f"{__name__}.asinh:Asinh",
        (
            Option(
                "bend",
                float,
                1.5,
                "Where the line turns into a logarithm, in medians of the positive values",
                above=0,
                tune=(0.3, 5),
                log=True,
            ),
        ),
        citation="Huber et al. 2002, Bioinformatics 18(Suppl 1):S96",
        takes=("intensity", "counts", "tpm"),
        gives="log",
        needs_all_values=False,
    ),
    FitnessSpec(
        "separation",
        "Mahalanobis distance between each pair of classes; smooth, and needs no classifier",
        f"{__name__}.separation:Separation",
        (
            Option(
                "size_penalty",
                float,
                0.005,
                "Share of the score that a gene costs",
                low=0,
                high=0.5,
            ),
            VARIANCE_PRIOR,
            CORRELATION_PRIOR,
        ),
    ),
    SearchSpec(
        "nested-forward",
        "Forward selection; sized by repeating it on inner folds, if the fitness is cheap",
        f"{__name__}.search:nested_forward",
        (
            Option("size", int, 30, "The most genes to consider, unless max_genes is set", low=1),
            Option("folds", int, 5, "Inner folds", low=2),
        ),
        fitness="separation",
    ),
    ClassifierSpec(
        CLASSIFIER,
        "Linear discriminant with moderated variances, shrunken correlations and equal priors",
        f"{__name__}.discriminant:ShrunkenDiscriminant",
        (
            VARIANCE_PRIOR,
            CORRELATION_PRIOR,
        ),
        scorer=f"{__name__}.scorer:ShrunkenScorer",
        rule=f"{__name__}.discriminant:rule",
        retired=("temperature",),
    ),
    MethodSpec(
        "hive",
        "Forward selection on class separation, with calibrated probabilities",
        preprocess=("asinh", "quantile"),
        search="nested-forward",
        fitness="separation",
        classifier=CLASSIFIER,
        options={"preprocess.quantile.min_genes": 500},
    ),
)
