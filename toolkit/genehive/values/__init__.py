"""What expression values are, and arithmetic on whole samples."""

from genehive.values.depth import levels_differ, undetected
from genehive.values.kinds import VALUE_KINDS, Values, recognise_values
from genehive.values.quantiles import match_quantiles, mean_quantiles

__all__ = [
    "VALUE_KINDS",
    "Values",
    "levels_differ",
    "match_quantiles",
    "mean_quantiles",
    "recognise_values",
    "undetected",
]
