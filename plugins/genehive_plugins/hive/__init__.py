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

_BEND = Option(
    "bend",
    float,
    1.5,
    "Where the line turns into a logarithm, in medians of the positive values",
    above=0,
    tune=(0.3, 5),
    log=True,
)
_FOLDS = Option("folds", int, 5, "Inner folds", low=2)
_SEPARATION_OPTIONS = (
    Option("size_penalty", float, 0.005, "Share of the score that a gene costs", low=0, high=0.5),
    VARIANCE_PRIOR,
    CORRELATION_PRIOR,
    Option(
        "offset_variance",
        float,
        2.0,
        "After self-normalise, the variance of a gene's offset in another laboratory, in median "
        "variances; more prefers large fold changes",
        low=0,
        tune=(0, 8),
    ),
    Option(
        "range_variance",
        float,
        0.3,
        "After self-normalise, the variance of another laboratory's dynamic range; more prefers "
        "genes that are about equally bright",
        low=0,
    ),
)

COMPONENTS = (
    PreprocessSpec(
        "self-normalise",
        "Take out each sample's brightness or depth, in the end by the panel's own genes",
        f"{__name__}.normalise:SelfNormalise",
        (
            _BEND,
            Option(
                "by",
                str,
                "auto",
                "Which genes a model reads the level from; auto is the panel wherever that works",
                choices=("auto", "panel", "all"),
            ),
            Option("reference", tuple, (), "Read the level from these genes alone"),
        ),
        gives="log",
        needs_all_values=False,
        does=("depth", "logarithm"),
        panel_form=f"{__name__}.references:panel_form",
        keeps="reference",
    ),
    PreprocessSpec(
        "asinh",
        "A logarithm that spares the background; leaves logged values as they are",
        f"{__name__}.asinh:Asinh",
        (_BEND,),
        citation="Huber et al. 2002, Bioinformatics 18(Suppl 1):S96",
        takes=("intensity", "counts", "tpm"),
        gives="log",
        needs_all_values=False,
    ),
    FitnessSpec(
        "separation",
        "Mahalanobis distance between each pair of classes; smooth, and needs no classifier",
        f"{__name__}.separation:Separation",
        _SEPARATION_OPTIONS,
        level_free=True,
        twin="separation-size",
        phrase="the Mahalanobis distance between each pair of classes",
    ),
    FitnessSpec(
        "separation-size",
        "Separation and panel size as two objectives, for a front",
        f"{__name__}.separation:SeparationSize",
        _SEPARATION_OPTIONS,
        multi_objective=True,
        level_free=True,
        twin="separation",
        phrase="the Mahalanobis distance between each pair of classes, against their size",
    ),
    SearchSpec(
        "sized-forward",
        "Forward selection, for as long as its genes hold up in inner folds",
        f"{__name__}.search:sized_forward",
        (
            Option("size", int, None, "Exactly this many genes; by default the data decide", low=1),
            _FOLDS,
        ),
        fitness="separation",
        phrase="forward selection, repeated within inner cross-validation",
    ),
    SearchSpec(
        "nested-forward",
        "Forward selection to max_genes or, without it, to the fewest that do well in inner folds",
        f"{__name__}.search:nested_forward",
        (
            Option("size", int, 30, "The most genes to consider, unless max_genes is set", low=1),
            _FOLDS,
        ),
        fitness="separation",
        phrase="forward selection, repeated within inner cross-validation",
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
        rule=f"{__name__}.rule:rule",
        retired=("temperature",),
        phrase="linear discriminant analysis with moderated variances and shrunken correlations",
    ),
    MethodSpec(
        "hive",
        "Forward selection of a panel that normalises itself, with calibrated probabilities",
        preprocess=("self-normalise",),
        search="sized-forward",
        fitness="separation",
        classifier=CLASSIFIER,
        options={"classifier.variance_prior": 60.0},
    ),
    MethodSpec(
        "hive-profile",
        "hive on quantile-normalised whole profiles, so that new samples need every gene",
        preprocess=("asinh", "quantile"),
        search="nested-forward",
        fitness="separation",
        classifier=CLASSIFIER,
        options={"preprocess.quantile.min_genes": 500},
    ),
)
