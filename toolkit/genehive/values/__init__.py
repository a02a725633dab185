"""What expression values are, and arithmetic on whole samples."""

from genehive.values.depth import levels_differ, undetected
from genehive.values.kinds import VALUE_KINDS, Values, recognise_values, some_samples
from genehive.values.quantiles import match_quantiles, mean_quantiles
from genehive.values.technical import level_is_measurable

__all__ = [
    "VALUE_KINDS",
    "Values",
    "level_is_measurable",
    "levels_differ",
    "match_quantiles",
    "mean_quantiles",
    "recognise_values",
    "some_samples",
    "undetected",
]
