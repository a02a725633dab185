"""Preprocessors: fitted on training samples, then applied to each sample alone."""

from genehive.components import PreprocessSpec
from genehive.errors import InputError
from genehive.method import Method
from genehive.options import Option


def _check_range(method: Method) -> None:
    stages = (stage for stage in method.preprocess if stage.spec.check is _check_range)
    if any(stage.options["lower"] >= stage.options["upper"] for stage in stages):
        raise InputError("minmax needs lower to be below upper. Change one of them.")


COMPONENTS = (
    PreprocessSpec(
        "ct",
        "Turn Ct values the right way up, as 40 - Ct; added by itself for Ct",
        f"{__name__}.cycles:Cycles",
        takes=("ct",),
        gives="log",
        needs_all_values=False,
        does=("direction",),
        called_for=f"{__name__}.cycles:are_cycles",
    ),
    PreprocessSpec(
        "detected",
        "Level the genes that are rarely detected in every class; added by itself",
        f"{__name__}.detected:Detected",
        (
            Option(
                "share",
                float,
                0.5,
                "A gene that is detected in this share of any class is kept; 0 keeps all",
                low=0,
                high=1,
            ),
        ),
        needs_all_values=False,
        does=("rare genes",),
        called_for=f"{__name__}.detected:has_rare_genes",
    ),
    PreprocessSpec(
        "minmax",
        "Map each gene's training range to a fixed one",
        f"{__name__}.rescale:MinMax",
        (
            Option("lower", float, 0.0, "What the training minimum becomes"),
            Option("upper", float, 1.0, "What the training maximum becomes"),
        ),
        check=_check_range,
        gives="log",
    ),
    PreprocessSpec(
        "zscore",
        "Give each gene mean 0 and standard deviation 1",
        f"{__name__}.rescale:ZScore",
        gives="log",
    ),
    PreprocessSpec(
        "log",
        "Take logarithms to base 2, unless the values are logarithms already",
        f"{__name__}.per_gene:Log",
        (
            Option(
                "floor",
                float,
                None,
                "Raise smaller values to this, and always log; by default it suits the data",
                above=0,
            ),
        ),
        gives="log",
        needs_all_values=False,
        does=("logarithm",),
    ),
    PreprocessSpec(
        "log-cpm",
        "Normalise counts for sequencing depth and log them; added by itself for counts",
        f"{__name__}.log_cpm:LogCpm",
        (
            Option("reference", tuple, (), "Measure depth by these genes, and not by all"),
            Option("thin", bool, True, "Draw reads down to one depth if the classes differ in it"),
        ),
        gives="log",
        needs_all_values=False,
        does=("depth", "logarithm"),
        called_for=f"{__name__}.log_cpm:are_counts",
        panel_form=f"{__name__}.log_cpm:by_reference_genes",
    ),
    PreprocessSpec(
        "floor",
        "Level the faint values if classes detect unequally many genes; added by itself",
        f"{__name__}.floor:Floor",
        (
            Option(
                "reach",
                float,
                3.0,
                "Share of the detected values to level, in multiples of the undetected share",
                low=0,
            ),
        ),
        needs_all_values=False,
        does=("detection",),
        called_for=f"{__name__}.floor:misses_genes",
    ),
    PreprocessSpec(
        "quantile",
        "Give each sample the training samples' mean distribution",
        f"{__name__}.quantile:Quantile",
        (
            Option(
                "min_genes", int, 1, "Skip it on fewer genes, where ranks lose the signal", low=1
            ),
        ),
        citation="Bolstad et al. 2003, Bioinformatics 19:185",
        needs_all_values=False,
    ),
    PreprocessSpec(
        "winsorize",
        "Clip each gene to its training quantiles",
        f"{__name__}.per_gene:Winsorize",
        (
            Option(
                "share", float, 0.05, "Share clipped at each end", low=0, high=0.4, tune=(0, 0.2)
            ),
        ),
    ),
    PreprocessSpec(
        "impute",
        "Fill missing values with the gene's training median; always added",
        f"{__name__}.per_gene:Impute",
        does=("gaps",),
        called_for=f"{__name__}.per_gene:may_have_gaps",
    ),
)
