"""UMVMO-select: its method, its search, its views and the preprocessor that only it needs."""

from genehive.components import MethodSpec, PreprocessSpec, SearchSpec, ViewSpec
from genehive.errors import InputError
from genehive.method import Method
from genehive.options import Option
from genehive.registry import registry
from genehive_plugins.searches import amosa

CITATION = "Acharya, Cui and Pan 2020, BMC Bioinformatics, doi 10.1186/s12859-020-03810-0"
OBJECTIVES = ("snr", "distance", "agreement")

OPTIONS = (
    Option("views", tuple, ("correlation", "intdis"), "The distances in which genes are clustered"),
    Option("objectives", tuple, OBJECTIVES, "What AMOSA maximises", choices=OBJECTIVES),
    Option("runs", int, 5, "Independent runs (t); markers are centres in all", low=1, high=1000),
    Option(
        "enriched_share",
        float,
        0.25,
        "Share of a partition's clusters that must have a GO term at an FDR of 0.05",
        low=0,
        high=1,
    ),
    Option("supervised", bool, False, "Take the SNR over the real classes, not pseudo-classes"),
    *amosa.OPTIONS,
)


def _check(method: Method) -> None:
    amosa.check_schedule(method)
    views, objectives = (set(method.search.options[name]) for name in ("views", "objectives"))
    if not views:
        raise InputError("search.views is empty. Name a view, such as correlation.")
    for view in sorted(views):
        registry().get("view", view)
    if len(views) == 1 and objectives == {"agreement"}:
        raise InputError("One view cannot agree with another. Add a view, or an objective.")


COMPONENTS = (
    MethodSpec(
        "umvmo",
        "Centres of gene clusters that expression and biological knowledge agree on; no labels",
        citation=CITATION,
        preprocess=("log", "sample-zscore"),
        search="umvmo",
        classifier="svm",
    ),
    SearchSpec(
        "umvmo",
        "Multi-view, multi-objective clustering of the genes by AMOSA",
        f"{__name__}.search:umvmo",
        OPTIONS,
        citation=CITATION,
        phrase="taking the centres of gene clusters found by multi-view simulated annealing",
        needs_labels=False,
        check=_check,
        fitness=None,
        resources=f"{__name__}.knowledge.folder:resources",
        bytes_per_pair=4,
        section=f"{__name__}.section:section",
    ),
    PreprocessSpec(
        "sample-zscore",
        "Give each sample mean 0 and standard deviation 1 over its genes",
        f"{__name__}.sample_zscore:SampleZScore",
        gives="log",
        needs_all_values=False,
    ),
    ViewSpec(
        "correlation",
        "One minus the size of the correlation between genes",
        f"{__name__}.distances:correlation",
    ),
    ViewSpec(
        "intdis",
        "Distance in GO, protein interactions and sequence; needs genehive knowledge",
        f"{__name__}.knowledge.folder:intdis",
        citation=CITATION,
        commands={"knowledge": f"{__name__}.command:knowledge"},
    ),
)
