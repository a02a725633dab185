"""``compare``: methods by data sets by seeds, on identical folds."""

from genehive.comparison.design import compare
from genehive.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
