"""Preprocessors: fitted on training samples, then applied to each sample alone."""

from genehive.components import PreprocessSpec
from genehive.options import Option

COMPONENTS = (
    PreprocessSpec(
        "minmax",
        "Map each gene's training range to a fixed one",
        f"{__name__}.rescale:MinMax",
        (
            Option("lower", float, 0.0, "What the training minimum becomes"),
            Option("upper", float, 1.0, "What the training maximum becomes"),
        ),
    ),
    PreprocessSpec(
        "zscore", "Give each gene mean 0 and standard deviation 1", f"{__name__}.rescale:ZScore"
    ),
)
