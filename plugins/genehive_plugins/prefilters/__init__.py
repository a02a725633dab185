"""Prefilters: they rank or thin the genes before a search."""

from genehive.components import PrefilterSpec, ScoreSpec

COMPONENTS = (
    ScoreSpec(
        "kruskal",
        "Kruskal-Wallis statistic, corrected for ties",
        f"{__name__}.univariate:kruskal",
        p_values=f"{__name__}.univariate:kruskal_p_values",
    ),
    ScoreSpec(
        "f-test",
        "One-way ANOVA F, which ranks genes as the Fisher score does",
        f"{__name__}.univariate:f_test",
        p_values=f"{__name__}.univariate:f_p_values",
    ),
    PrefilterSpec(
        "none",
        "Keep every gene",
        f"{__name__}.univariate:keep_all",
        ranks=False,
        needs_labels=False,
    ),
)
