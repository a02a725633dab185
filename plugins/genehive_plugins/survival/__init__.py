"""Prognostic panels: the components and methods for time to an event."""

from dataclasses import replace

from genehive.components import ClassifierSpec, FitnessSpec, MethodSpec, ScoreSpec, SearchSpec
from genehive.errors import InputError
from genehive.method import Method
from genehive.options import Option

_SURVIVAL = ("survival",)
_COX = "Cox 1972, Journal of the Royal Statistical Society B 34:187"
_COXNET = "Simon et al. 2011, Journal of Statistical Software 39(5):1"

_SIZE_PENALTY = Option(
    "size_penalty", float, 0.005, "Share of the score that a gene costs", low=0, high=0.5
)
_L1_RATIO = Option(
    "l1_ratio", float, 1.0, "Share of the penalty on absolute weights", above=0, high=1
)


def _check_cox(method: Method) -> None:
    if method.classifier.spec.rule != f"{__name__}.cox:rule":
        raise InputError(
            f"The fitness concordance cross-validates the classifier cox, not "
            f"{method.classifier.name}. Use that one, or the fitness prognosis."
        )


_PROGNOSIS = FitnessSpec(
    "prognosis",
    "How much a panel holds of the risk that all the genes together show; smooth and fast",
    f"{__name__}.prognosis:Prognosis",
    (
        _SIZE_PENALTY,
        Option(
            "noise_prior",
            float,
            60.0,
            "How many events it takes to halve the credit for a gene that repeats the others",
            above=0,
            tune=(10, 400),
            log=True,
        ),
        Option(
            "offset_variance",
            float,
            0.3,
            "Another laboratory's error in a gene, in median variances; more prefers wide ranges",
            low=0,
            tune=(0, 2),
        ),
    ),
    outcomes=_SURVIVAL,
    level_free=True,
    twin="prognosis-size",
    phrase="the share of the variance of a ridge model's risk score that they explain",
)
_CONCORDANCE = FitnessSpec(
    "concordance",
    "Cross-validated Harrell's C of the Cox model; compiled",
    f"{__name__}.concordance:Concordance",
    (Option("cv", int, 5, "Inner folds", low=2), _SIZE_PENALTY),
    outcomes=_SURVIVAL,
    twin="concordance-size",
    phrase="the inner cross-validated concordance index of a Cox model",
    check=_check_cox,
)
_LASSO = MethodSpec(
    "cox-lasso",
    "The Cox model with an L1 penalty; what lasso means for survival",
    preprocess=("log", "zscore"),
    search="cox-path",
    classifier="penalised-cox",
    outcome="survival",
    stands_for="lasso",
    citation=_COXNET,
)


def _with_size(spec: FitnessSpec) -> FitnessSpec:
    return replace(
        spec,
        name=f"{spec.name}-size",
        summary=f"The fitness {spec.name} and panel size as two objectives, for a front",
        target=f"{spec.target}Size",
        phrase=f"{spec.phrase} and, as a second objective, by their size",
        multi_objective=True,
        twin=spec.name,
    )


COMPONENTS = (
    ScoreSpec(
        "cox-score",
        "The score test of a Cox model of each gene alone",
        f"{__name__}.cox:score_statistics",
        p_values=f"{__name__}.cox:p_values",
        phrase="the score test of a univariable Cox model",
        outcomes=_SURVIVAL,
        citation=_COX,
    ),
    _PROGNOSIS,
    _with_size(_PROGNOSIS),
    _CONCORDANCE,
    _with_size(_CONCORDANCE),
    SearchSpec(
        "cox-path",
        "The genes that a penalised Cox model keeps, at a penalty that inner folds choose",
        f"{__name__}.penalised:penalty_path",
        (
            Option("size", int, None, "Exactly this many genes; by default the data decide", low=1),
            Option("folds", int, 5, "Inner folds", low=2),
            replace(_L1_RATIO, tune=(0.1, 1)),
        ),
        fitness=None,
        phrase="penalised Cox regression",
        outcomes=_SURVIVAL,
        citation=_COXNET,
    ),
    ClassifierSpec(
        "cox",
        "Cox's proportional hazards model, with Efron's ties and a ridge penalty on the genes",
        f"{__name__}.cox:rule",
        (
            Option(
                "ridge",
                float,
                10.0,
                "Penalty on standardised weights, for each gene in the panel; 0 is plain Cox",
                low=0,
                tune=(0, 50),
            ),
        ),
        rule=f"{__name__}.cox:rule",
        phrase="a Cox proportional hazards model, with Efron's handling of ties",
        outcomes=_SURVIVAL,
        citation=_COX,
    ),
    ClassifierSpec(
        "penalised-cox",
        "The Cox model with an elastic-net penalty on the genes",
        f"{__name__}.penalised:rule",
        (
            Option("penalty", float, 0.1, "Its weight; the search cox-path sets it", above=0),
            _L1_RATIO,
        ),
        rule=f"{__name__}.penalised:rule",
        phrase="a penalised Cox proportional hazards model",
        outcomes=_SURVIVAL,
        citation=_COXNET,
    ),
    MethodSpec(
        "hive-survival",
        "Forward selection of a prognostic panel that normalises itself; the default for survival",
        preprocess=("self-normalise",),
        search="sized-forward",
        fitness="prognosis",
        classifier="cox",
        outcome="survival",
        stands_for="hive",
    ),
    _LASSO,
    replace(
        _LASSO,
        name="cox-elastic-net",
        summary="The Cox model with L1 and L2 penalties; what elastic-net means for survival",
        stands_for="elastic-net",
        options={"search.l1_ratio": 0.5},
    ),
    MethodSpec(
        "cox-screen",
        "The genes with the highest Cox score statistics, and a Cox model with a light ridge",
        preprocess=("log",),
        prefilter=("cox-score",),
        search="top",
        classifier="cox",
        outcome="survival",
        options={"classifier.ridge": 0.1},
    ),
)
