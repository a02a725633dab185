"""Prefilters: they rank or thin the genes before a search."""

from genehive.components import PrefilterSpec, ScoreSpec
from genehive.errors import InputError, unknown_name
from genehive.method import Method
from genehive.options import Option
from genehive.registry import registry

CEMFE_CITATION = (
    "The cross-entropy based multi-filter ensemble method for gene selection, 2018, Genes 9(5):258"
)
MRMR_CITATION = "Ding and Peng 2005, Journal of Bioinformatics and Computational Biology 3(2):185"


def _check_union(method: Method) -> None:
    scoring = [
        spec.name for spec in registry().components("prefilter") if isinstance(spec, ScoreSpec)
    ]
    for stage in method.stages("prefilter"):
        if stage.spec.check is _check_union:
            if not stage.options["filters"]:
                raise InputError("The union has no filters. Name some in prefilter.union.filters.")
            for name in stage.options["filters"]:
                if name not in scoring:
                    raise unknown_name("scoring filter", name, scoring)


_UNIVARIATE = f"{__name__}.univariate"
_MULTIVARIATE = f"{__name__}.multivariate"

COMPONENTS = (
    ScoreSpec(
        "kruskal",
        "Kruskal-Wallis statistic, corrected for ties",
        f"{_UNIVARIATE}:kruskal",
        p_values=f"{_UNIVARIATE}:kruskal_p_values",
        phrase="the Kruskal-Wallis test",
    ),
    ScoreSpec(
        "f-test",
        "One-way ANOVA F, which ranks genes as the Fisher score does",
        f"{_UNIVARIATE}:f_test",
        p_values=f"{_UNIVARIATE}:f_p_values",
        phrase="the F-test of one-way analysis of variance",
    ),
    ScoreSpec(
        "t-test",
        "Absolute t statistic of the class that stands out most",
        f"{_UNIVARIATE}:t_test",
        (
            Option(
                "form",
                str,
                "welch",
                "A class against the rest, or against the overall mean with pooled variance",
                choices=("welch", "zhou-wang"),
            ),
        ),
        phrase="the t statistic",
    ),
    ScoreSpec(
        "snr",
        "Signal-to-noise ratio: the gap between class means over the sum of their deviations",
        f"{_UNIVARIATE}:snr",
        phrase="the signal-to-noise ratio",
    ),
    ScoreSpec(
        "pearson",
        "Absolute correlation with the class",
        f"{_UNIVARIATE}:pearson",
        phrase="their correlation with the class",
    ),
    ScoreSpec(
        "chi2",
        "Chi-square of class against low, middle or high",
        f"{_UNIVARIATE}:chi2",
        phrase="the chi-square test on three levels of expression",
    ),
    ScoreSpec(
        "mutual-info",
        "Mutual information between class and low, middle or high, in bits",
        f"{_UNIVARIATE}:mutual_info",
        phrase="their mutual information with the class",
    ),
    ScoreSpec(
        "relieff",
        "ReliefF: how a gene differs between near samples of the same and of other classes",
        f"{__name__}.relieff:relieff",
        (Option("n_neighbors", int, 10, "Nearest samples of each class", low=1, tune=(1, 20)),),
        citation="Kononenko 1994, Proceedings of ECML, p. 171",
        phrase="the ReliefF algorithm",
    ),
    PrefilterSpec(
        "union",
        "The best genes of several filters together, ordered by their best rank",
        f"{__name__}.union:union",
        (
            Option("filters", tuple, ("snr", "t-test", "pearson"), "Filters that score each gene"),
            Option("count", int, 50, "Genes from each filter (N)", low=1, tune=(10, 200), log=True),
        ),
        check=_check_union,
        citation=CEMFE_CITATION,
        phrase="the union of several rankings",
    ),
    PrefilterSpec(
        "cross-entropy",
        "Drop each gene that depends on an earlier one; goes after a ranking",
        f"{_MULTIVARIATE}:cross_entropy",
        (
            Option(
                "threshold",
                float,
                0.5,
                "The most dependence, I(X;Y) / H(X,Y), between two kept genes (T)",
                low=0,
                high=1,
                tune=(0.1, 0.9),
            ),
        ),
        ranks=False,
        needs_labels=False,
        citation=CEMFE_CITATION,
        phrase="removing those that depend on a better-ranked gene",
    ),
    PrefilterSpec(
        "mrmr",
        "Minimum redundancy, maximum relevance",
        f"{_MULTIVARIATE}:mrmr",
        (
            Option("count", int, 50, "Genes to keep, but max_genes at least", low=1),
            Option(
                "scheme",
                str,
                "mid",
                "Mutual information less its mean with the kept genes, or F over mean correlation",
                choices=("mid", "fcq"),
                tune=("mid", "fcq"),
            ),
        ),
        citation=MRMR_CITATION,
        phrase="minimum redundancy and maximum relevance",
    ),
    PrefilterSpec(
        "fcbf",
        "Fast correlation-based filter: the relevant genes that no better one covers",
        f"{_MULTIVARIATE}:fcbf",
        (
            Option(
                "threshold",
                float,
                0.0,
                "Symmetrical uncertainty with the class that a gene must exceed",
                low=0,
                high=1,
                tune=(0, 0.3),
            ),
        ),
        citation="Yu and Liu 2003, Proceedings of ICML, p. 856",
        phrase="the fast correlation-based filter",
    ),
    PrefilterSpec(
        "cfs",
        "Correlation-based feature selection, by best-first search",
        f"{_MULTIVARIATE}:cfs",
        (Option("patience", int, 5, "Expansions without a gain that end the search", low=1),),
        citation="Hall 1999, PhD thesis, University of Waikato",
        phrase="correlation-based feature selection",
    ),
    PrefilterSpec(
        "none", "Keep every gene", f"{_UNIVARIATE}:keep_all", ranks=False, needs_labels=False
    ),
)
